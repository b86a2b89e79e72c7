# The hybrid of SGX and garbled circuits, at small sizes. hybrid-paper has all of the paper's.
name: hybrid
backends: [sgx-naive, sgx-oblivious, {name: sgx-oblivious, options: {memory: oram}}, hybrid, yao]
enclave: native
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
circuits:
  - {workload: millionaires, bits: [1024, 16384], backends: [sgx-naive, sgx-oblivious (memory=scan), yao]}
  - {workload: dijkstra, nodes: [20, 50, 100], backends: [sgx-naive, sgx-oblivious (memory=scan), hybrid, yao]}
  - {workload: database, entries: 100, queries: 500}
  - {workload: database, entries: [2500, 10000, 40000], queries: 25000, backends: [sgx-naive, sgx-oblivious]}
repetitions: 5
budget: 10 s
