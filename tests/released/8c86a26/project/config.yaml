name: small
backends:
  - sgx
  - {name: yao, options: {schedule: stream}}
  - gmw-silent
  - aby-gmw
  - name: =mine
    format: bristol-fashion
    credit: A toy that sends its inputs in the clear.
    adversary: semi-honest
    colour: "#123456"
    marker: star
    cost: {round_trips: 1}
    lower_bound: {round_trips_per_layer: 100000}
    roles:
      - name: server
        party: 0
        listens: 7000
        command: &runner [python3, runner.py, "{party}", "{address[server]}", "{circuit}", "{owners}", "{receivers}"]
      - {name: client, party: 1, connects: [server], command: *runner}
  - name: whole
    timing: whole-process
    output: "^result: ([01]+)$"
    format: bristol-fashion
    roles:
      - name: server
        party: 0
        listens: 7000
        command: &program
          [python3, plaintext.py, "{party}", "{address[server]}", "{circuit}", "{owners}", "{receivers}", "{input}"]
      - {name: client, party: 1, connects: [server], command: *program}
enclave: native
networks:
  far: {bandwidth: 100 Mbit/s, rtt: 30 ms}
circuits:
  - {file: and.aby, owners: [1, 0], receivers: [1]}
  - {structure: sequential, kind: xor, gates: 4, batch: [1, 2], backends: [yao, =mine]}
repetitions: 3
evaluations: 2
timeout: 60 s
captures: none
tolerance: off
