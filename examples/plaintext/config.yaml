# Adds one program as a backend in both ways. It sends the inputs in the clear, so it is no secure computation.
#
#     bench2pc run examples/plaintext/config.yaml
name: plaintext
backends:
  - yao

  # Through a runner, which times the evaluation alone.
  - name: insecure-plaintext
    format: bristol-fashion
    roles:
      - name: server
        party: 0
        listens: 7000
        command: &runner [python3, runner.py, "{party}", "{address[server]}", "{circuit}", "{owners}", "{receivers}"]
      - {name: client, party: 1, connects: [server], command: *runner}

  # Unmodified, and timed from its start to its end.
  - name: insecure-plaintext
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
networks: [lan]
circuits:
  - {function: adder, bits: 32}
repetitions: 3
timeout: 60 s
