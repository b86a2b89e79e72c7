# What `bench2pc advise --batch` is fitted to for the backends of rivals.yaml.
name: rivals-batches
backends: [yao-three-halves, {name: yao-three-halves, options: {schedule: stream}}, gmw-silent, yao-authenticated,
           emp1-sh2pc, emp1-ag2pc]
networks:
  lan: {bandwidth: 1 Gbit/s, rtt: 1 ms}
circuits:
  - {function: aes128, batch: [16, 128]}
  - {function: comparator, bits: 32, batch: [64, 1024]}
  - {function: multiplier, bits: 32, batch: 64}
  - {structure: parallel, kind: xor, gates: 10_000, batch: 256}
  - {structure: wide, kind: xor, gates: 100, batch: 256}
evaluations: 2
repetitions: 3
captures: none
