# Real functions on every backend, with a kept connection. Backends that are not installed are left out.
name: field
backends:
  - sgx
  - yao
  - gmw
  - yao-three-halves
  - {name: yao-three-halves, options: {schedule: stream}}
  - gmw-silent
  - yao-authenticated
  - aby-yao
  - aby-gmw
  - emp-sh2pc
  - emp-ag2pc
  - emp1-sh2pc
  - emp1-ag2pc
  - polytune
  - mp-spdz-yao
  - mp-spdz-semi-bin
enclave: native
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
  wan: {bandwidth: 100 Mbit/s, rtt: 100 ms}
circuits:
  # functions.yaml has the adder on the thesis's protocols.
  - function: adder
    bits: 32
    optimise: best
    backends: [sgx, yao-three-halves, gmw-silent, yao-authenticated, emp-sh2pc, emp-ag2pc, emp1-sh2pc, emp1-ag2pc,
               polytune, mp-spdz-yao, mp-spdz-semi-bin]
  - {function: aes128, optimise: best}
  # One trial of polytune would take a minute on WAN.
  - structure: wide
    kind: and
    gates: 10_000
    backends: [sgx, yao, gmw, yao-three-halves, gmw-silent, yao-authenticated, aby-yao, aby-gmw, emp-sh2pc, emp-ag2pc,
               emp1-sh2pc, emp1-ag2pc, mp-spdz-yao, mp-spdz-semi-bin]
evaluations: 2
repetitions: 3
# Enough for three trials of gmw-silent on AES's small form over WAN, where it sends least.
budget: 44 s
timeout: 60 s
captures: none
