# The wait for a refresh with 4 to 28 clients, in the paper's ring, with and without early refreshes.
# All clients start at once and end after a few refreshes each. The paper's sustained load has a depth of 500.
name: teefhe-scheduler
backends:
  - {name: teefhe, options: {ring: 8192}}
  - {name: teefhe, options: {ring: 8192, refresh: late}}
enclave: native
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
circuits:
  - {workload: multiply-chain, depth: 16, clients: [4, 12, 20, 28]}
repetitions: 3
budget: 2 s
