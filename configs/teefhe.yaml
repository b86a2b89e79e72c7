# TEEFHE against leveled BFV, and the basic operations by ring size. The largest ring needs 10 GiB of memory.
name: teefhe
backends:
  - teefhe
  - {name: teefhe, options: {refresh: late}}
  - bfv-leveled
  - {name: bfv-leveled, options: {modulus: fixed}}
enclave: native
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
circuits:
  - {workload: multiply-chain, depth: [1, 2, 3, 5, 11]}
  - {workload: multiply-chain, depth: [23, 1000], backends: [teefhe, bfv-leveled (modulus=shrinking)]}
  - {workload: logistic-regression}
  - workload: basic-operations
    ring: [2048, 4096, 8192, 16384, 32768]
    backends: ["teefhe (ring=auto, refresh=early, workers=1)"]
repetitions: 5
budget: 10 s
