# Private function evaluation with SGX, against universal circuits. docs/pfe.md explains it.
name: pfe
backends:
  - {name: sgx-pfe-direct, options: {data_owners: 2}}
  - {name: sgx-pfe-direct, options: {data_owners: 4}}
  - {name: sgx-pfe-garble, options: {data_owners: 2}}
  - {name: sgx-pfe-garble, options: {data_owners: 4}}
  - sgx
  - yao
enclave: native
networks: [unshaped, lan, wan]
# sgx and yao keep a function private only behind a universal circuit. liu is the smaller construction.
circuits:
  - {function: [adder, multiplier, aes128], bits: 32, backends: [sgx-pfe-direct, sgx-pfe-garble]}
  - {function: [adder, multiplier, aes128], bits: 32, universal: liu, backends: [sgx, yao]}
repetitions: 5
budget: 5 s
timeout: 600 s
