# A first comparison in under five minutes: the thesis's protocols and today's on the millionaires' problem, today's on
# a wide circuit, and one application on words. The comparator is small because each layer of ANDs costs GMW 50 ms on
# WAN, in every evaluation.
name: quick
backends:
  - sgx
  - sgx-words
  - yao
  - gmw
  - yao-three-halves
  - {name: yao-three-halves, options: {schedule: stream}}
  - gmw-silent
  - yao-authenticated
  - mixed
  - aby-yao
  - aby-gmw
enclave: native
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
  wan: {bandwidth: 100 Mbit/s, rtt: 100 ms}
circuits:
  - function: comparator
    bits: 8
    optimise: best
    backends: [sgx, yao, gmw, yao-three-halves, gmw-silent, yao-authenticated, aby-yao, aby-gmw]
  - {structure: wide, kind: and, gates: 1_000, backends: [sgx, yao-three-halves, gmw-silent, yao-authenticated]}
  - {application: inner-product, parameters: {n: 128}, backends: [sgx-words, mixed]}
evaluations: 2
repetitions: 3
timeout: 60 s
