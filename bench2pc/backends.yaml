# The built-in backends, written as a config's own would be. docs/backends.md explains the keys.
- name: sgx
  enclave: true
  cost: {round_trips: 1, start_ms: 70, gate_ns: 60, layer_us: 0, memory_per_gate: 25}
  lower_bound: {round_trips: 1}
  prepare:
    - ["{program[sgx2pc]}", keygen, "{scratch}/party0.key"]
    - ["{program[sgx2pc]}", keygen, "{scratch}/party1.key"]
  roles:
    - name: host
      listens: 7766
      command: ["{program[sgx2pc]}", host, --runner, "--listen={address[host]}:7766", "--circuit={circuit}",
                "--batch={batch}", "{enclave_host_options}"]
    - name: party0
      party: 0
      connects: [host]
      command: &sgx-party
        ["{program[sgx2pc]}", party, --runner, "--host={address[host]}:7766", "--role={party}",
         "--key={scratch}/party{party}.key", "--peer={scratch}/party{peer}.key.pub", "--id={trial_id}",
         "--circuit-hash={circuit_hash}", "--owners={owners}", "--receivers={receivers}", --timeout=1e8,
         "--batch={batch}", "{enclave_party_options}"]
    - {name: party1, party: 1, connects: [host], command: *sgx-party}

- name: yao
  cost: {round_trips: 2, bytes_per_and: 32, start_ms: 25, layer_us: 0}
  lower_bound: &yao-bound {bytes_per_and: 32}
  roles:
    - name: garbler
      party: 0
      listens: 7766
      command: &yao
        ["{program[bench2pc-builtin]}", yao, "--party={party}", "--address={address[garbler]}:7766",
         "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    - {name: evaluator, party: 1, connects: [garbler], command: *yao}

- name: gmw
  cost: {round_trips: 1.5, round_trips_per_layer: 0.5, bytes_per_and: 16.25, start_ms: 30, memory_per_and: 1}
  lower_bound: &gmw-bound {round_trips_per_layer: 0.5, bytes_per_and: 16}
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &gmw
        ["{program[bench2pc-builtin]}", gmw, "--party={party}", "--address={address[party0]}:7766",
         "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    - {name: party1, party: 1, connects: [party0], command: *gmw}

- name: aby-yao
  format: aby
  cost: {round_trips: 8, bytes_per_and: 32, start_ms: 310, gate_ns: 300, layer_us: 0, memory_per_gate: 200,
         memory_per_and: 64}
  lower_bound: *yao-bound
  option_choices: &aby-options
    threads: [1, 2, 3, 4, 5, 6, 7, 8, 12, 16]
    security_bits: [128, 112, 80]
  # ABY's XOR of 112-bit labels writes past their end, into the next instance's label.
  no_batches_with: {security_bits: [112]}
  roles:
    - name: server
      party: 0
      listens: 7766
      command: &aby-yao
        ["{program[bench2pc-aby]}", --protocol=yao, "--party={party}", "--address={address[server]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         "--programming-bits={programming_bits}", "--batch={batch}", "--threads={option[threads]}",
         "--security-bits={option[security_bits]}"]
    - {name: client, party: 1, connects: [server], command: *aby-yao}

- name: aby-gmw
  format: aby
  cost: {round_trips: 8, round_trips_per_layer: 0.5, bytes_per_and: 16.4, start_ms: 310, gate_ns: 300,
         layer_us: 150, memory_per_gate: 230, memory_per_layer: 1500, memory_per_and: 64}
  lower_bound: *gmw-bound
  option_choices: *aby-options
  roles:
    - name: server
      party: 0
      listens: 7766
      command: &aby-gmw
        ["{program[bench2pc-aby]}", --protocol=gmw, "--party={party}", "--address={address[server]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         "--programming-bits={programming_bits}", "--batch={batch}", "--threads={option[threads]}",
         "--security-bits={option[security_bits]}"]
    - {name: client, party: 1, connects: [server], command: *aby-gmw}
