# From NumPy to a report. Backends that are not installed are left out.
name: nearest
backends: [sgx-words, sgx, aby-mixed, mixed, yao-three-halves]
networks: [lan, wan]
circuits:
  - {file: nearest.py, parameters: {n: [16, 128]}, owners: {database: 0, sample: 1}}
repetitions: 3
budget: 10 s
