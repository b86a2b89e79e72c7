# Today's protocols on the circuits of field.yaml, and on a larger one. Backends that are not installed are left out.
name: rivals
backends:
  - yao-three-halves
  - {name: yao-three-halves, options: {schedule: stream}}
  - gmw-silent
  - yao-authenticated
  - emp1-sh2pc
  - emp1-ag2pc
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
  wan: {bandwidth: 100 Mbit/s, rtt: 100 ms}
circuits:
  - {function: adder, bits: 32, optimise: best}
  - {function: aes128, optimise: best}
  - {structure: wide, kind: and, gates: [10_000, 100_000]}
evaluations: 2
repetitions: 3
budget: 60 s
timeout: 60 s
captures: none
