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
  - {function: adder, backends: &without-uc [sgx-pfe-direct, sgx-pfe-garble]}
  - {function: adder, universal: liu, backends: &with-uc [sgx, yao]}
  - {function: multiplier, backends: *without-uc}
  - {function: multiplier, universal: liu, backends: *with-uc}
  - {function: aes128, backends: *without-uc}
  - {function: aes128, universal: liu, backends: *with-uc}
repetitions: 5
budget: 5 s
timeout: 600 s
