# TEEFHE, and leveled BFV without an enclave. One program plays all their roles.
# In `cost`, a gate is a multiplication in a ring of 4,096, an AND is a MiB of memory, and a layer is a refresh.
- name: teefhe
  enclave: true
  accepts: [multiply-chain, basic-operations, logistic-regression, power]
  caveat: it trusts an enclave with the key, and its compute nodes and the enclave's host to be semi-honest.
  adversary: semi-honest
  cost: {round_trips: 1, round_trips_per_layer: 2, gate_ns: 5000000, layer_us: 1500, memory_per_and: 1048576}
  option_choices: {ring: [auto, 4096, 8192, 16384, 32768], refresh: [early, late], workers: [1, 2, 3, 4]}
  prepare:
    - ["{program[sgx2pc]}", keygen, "{scratch}/user.key"]
  roles:
    - name: service
      listens: 7766
      command: [&program "{program[bench2pc-teefhe]}", "--workload={circuit}", "--ring={option[ring]}", service,
                "--listen={address[service]}:7766", "--workers={option[workers]}", "--user={scratch}/user.key.pub",
                "{enclave_host_options}"]
    - name: compute
      party: 1
      listens: 7766
      connects: [service]
      command: [*program, "--workload={circuit}", "--ring={option[ring]}", compute, "--listen={address[compute]}:7766",
                "--service={address[service]}:7766", "--refresh={option[refresh]}"]
    - name: user
      party: 0
      connects: [compute, service]
      command: [*program, "--workload={circuit}", "--ring={option[ring]}", user, "--compute={address[compute]}:7766",
                "--service={address[service]}:7766", "--workers={option[workers]}", "--key={scratch}/user.key",
                "{enclave_party_options}"]

- name: bfv-leveled
  accepts: [multiply-chain, logistic-regression, power]
  adversary: semi-honest
  cost: {round_trips: 1, gate_ns: 5000000, memory_per_and: 1048576}
  option_choices: {modulus: [shrinking, fixed]}
  roles:
    - name: compute
      party: 1
      listens: 7766
      command: [*program, "--workload={circuit}", "--modulus={option[modulus]}", compute,
                "--listen={address[compute]}:7766"]
    - name: user
      party: 0
      connects: [compute]
      command: [*program, "--workload={circuit}", "--modulus={option[modulus]}", user, "--compute={address[compute]}:7766"]
