# Circuits and networks that the thesis matrix lacks, to test the predictions of `bench2pc advise` on.
name: held-out
backends: [sgx, yao, gmw, aby-yao, aby-gmw]
enclave: native
networks:
  metro: {bandwidth: 400 Mbit/s, rtt: 8 ms}
  broadband: {bandwidth: 30 Mbit/s, rtt: 35 ms}
circuits:
  - {function: comparator, bits: 64}
  - {function: aes128}
  - {structure: random, kind: mixed, gates: 200_000}
repetitions: 3
timeout: 600 s
