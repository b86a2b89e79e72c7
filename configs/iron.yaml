# Functional encryption from three enclaves, against IBE from pairings. docs/iron.md explains it.
name: iron
backends: [iron, pairing-ibe]
enclave: native
# The paper's measurements are local.
networks: [unshaped]
circuits:
  - {workload: ibe, batch: [1, 1000]}
  - {workload: ore, batch: [1, 1000], backends: [iron]}
  - {workload: dnf3, batch: [1, 1000], backends: [iron]}
repetitions: 20
