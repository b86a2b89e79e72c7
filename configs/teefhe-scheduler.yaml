# The wait for a refresh with 4 to 28 clients, in the paper's ring, with and without early refreshes.
name: teefhe-scheduler
backends:
  - {name: teefhe, options: {ring: 8192}}
  - {name: teefhe, options: {ring: 8192, refresh: late}}
  - {name: teefhe, options: {ring: 8192, workers: 4}}
  - {name: teefhe, options: {ring: 8192, workers: 4, refresh: late}}
enclave: native
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
circuits:
  - {workload: multiply-chain, depth: 50, clients: [4, 12, 20, 28]}
repetitions: 3
budget: 6 s
