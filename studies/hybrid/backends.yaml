# The four backends of the paper's table 1. One program plays both roles of each.
- name: sgx-naive
  enclave: true
  accepts: [millionaires, database, dijkstra]
  tags: [unprotected]
  caveat: its branches and addresses depend on the inputs, so side channels show them to the host.
  adversary: semi-honest
  cost: {round_trips: 1}
  roles:
    - &alice
      name: alice
      party: 0
      listens: 7766
      command: [&program "{program[bench2pc-hybrid]}", --method=naive, &workload "--workload={circuit}",
                &address "--address={address[alice]}:7766", alice, "{enclave_host_options}"]
    - &bob
      name: bob
      party: 1
      connects: [alice]
      command: [*program, --method=naive, *workload, *address, bob, "{enclave_party_options}"]

- name: sgx-oblivious
  enclave: true
  accepts: [millionaires, database, dijkstra]
  adversary: semi-honest
  cost: {round_trips: 1}
  option_choices: {memory: [scan, oram]}
  roles:
    - {<<: *alice, command: [*program, "--method={option[memory]}", *workload, *address, alice, "{enclave_host_options}"]}
    - {<<: *bob, command: [*program, "--method={option[memory]}", *workload, *address, bob, "{enclave_party_options}"]}

- name: hybrid
  enclave: true
  accepts: [millionaires, database, dijkstra]
  caveat: >-
    its circuits are streamed, so it has no setup and garbling counts as online. It is less secure than yao: a broken
    enclave shows all but the sensitive part, whose share sets its lead.
  adversary: semi-honest
  fixed_key: true
  cost: {round_trips: 2, bytes_per_and: 32}
  lower_bound: {bytes_per_and: 32}
  roles:
    - {<<: *alice, command: [*program, --method=hybrid, *workload, *address, alice, "{enclave_host_options}"]}
    - {<<: *bob, command: [*program, --method=hybrid, *workload, *address, bob, "{enclave_party_options}"]}

# It stands in for the built-in `yao` on these workloads.
- name: yao
  accepts: [millionaires, database, dijkstra]
  caveat: its circuits are streamed, so it has no setup and garbling counts as online.
  cost: {round_trips: 1, bytes_per_and: 32}
  lower_bound: {bytes_per_and: 32}
  roles:
    - {<<: *alice, command: [*program, --method=yao, *workload, *address, alice]}
    - {<<: *bob, command: [*program, --method=yao, *workload, *address, bob]}
