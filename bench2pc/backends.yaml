# The built-in backends, written as a config's own would be. docs/backends.md explains the keys.
# The colours are Okabe and Ito's, which colour-blind readers can tell apart. Each protocol has a hue: ABY's is the darker.
# The layouts are read from the protocols' source, and none from a measurement.
# A backend's layout also gives its traffic to the dry run, and the lower bound by which cells are skipped.
#
# The first list has the thesis's experiment. Its names are reserved, so a row of trials.csv needs nothing but the name.
thesis:
- &sgx
  name: sgx
  family: enclave
  enclave: true
  trust: Both parties trust Intel's processor, its attestation and the enclave's code. Host and peer may deviate.
  adversary: malicious
  colour: "#009E73"
  marker: circle
  cost: {start_ms: 30, gate_ns: 60, layer_us: 0, memory_per_gate: 25}
  option_choices: {store_bypass: [allowed, disabled]}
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
  layout:
    steps:
      # sgx2pc/core/src/messages.rs: a role, a hash, two owners, the receivers, the batch, two keys, an id, and a count.
      header: 1 + 32 + 3 + 1 + 1 + 64 + 16 + 1
      # common/enclave-platform/src/channel: a message has a length, and each of its records a length and a tag.
      submission0: 4 + header + packed(inputs0)
      submission1: 4 + header + packed(inputs1)
      result0: 4 + 2 + packed(outputs0)
      result1: 4 + 2 + packed(outputs1)
      up0: {sender: party0, bytes: submission0 + 18 * ceil(submission0 / 65519)}
      up1: {sender: party1, bytes: submission1 + 18 * ceil(submission1 / 65519)}
      met: max(up0, up1)
      end0: {sender: host-to-0, after: met, bytes: result0 + 18 * ceil(result0 / 65519)}
      end1: {sender: host-to-1, after: met, bytes: result1 + 18 * ceil(result1 / 65519)}

- name: yao
  credit: &ours bench2pc's own code, not ABY.
  trust: &our-trust >-
    The peer follows the protocol (semi-honest), and the link is neither encrypted nor authenticated.
    It is bench2pc's own unaudited code, not ABY.
  adversary: semi-honest
  fixed_key: true
  colour: "#56B4E9"
  marker: triangle-up
  cost: {start_ms: 25, layer_us: 0}
  option_choices: &schedules {schedule: [store, stream]}
  roles:
    - name: garbler
      party: 0
      listens: 7766
      command: &yao
        ["{program[bench2pc-builtin]}", yao, "--schedule={option[schedule]}", "--party={party}",
         "--address={address[garbler]}:7766", "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}",
         "--batch={batch}"]
    - {name: evaluator, party: 1, connects: [garbler], command: *yao}
  layout:
    steps:
      # A universal gate counts as three ANDs and four input bits, but is three rows with its table built in.
      tables: &tables 16 * (2 * and_gates - 3 * universal_gates)
      own_labels: 16 * (inputs0 - 4 * universal_gates)
      garbled: {sender: garbler, bytes: tables + packed(outputs1)}
      # OT extension works on blocks of 128 OTs, and sends a label's worth for each.
      extended: {sender: evaluator, bytes: 16 * 128 * ceil(inputs1 / 128)}
      setup: max(garbled, extended)
      choices: {sender: evaluator, after: garbled if inputs1 else 0, bytes: packed(inputs1)}
      labels: {sender: garbler, after: choices, bytes: own_labels + 32 * inputs1}
      end1: max(garbled, labels)
      end0: {sender: evaluator, after: end1, bytes: packed(outputs0)}
  when:
    - options: &stream {schedule: stream}
      caveat: &no-setup With schedule=stream it has no separate setup, so its online time is the whole evaluation.
      layout:
        steps:
          tables: *tables
          labelled0: inputs0 - 4 * universal_gates
          ot: 16
          correction: 16
          group: &group min(batch, max(1, 8192 * batch // max(batch, labelled0, inputs1)))
          group_ots: &group-ots inputs1 / batch * group
          last_ots: &last-ots inputs1 - group_ots * (ceil(batch / group) - 1)
          question: &question ot * 128 * ceil(group_ots / 128) + packed(group_ots)
          asked: &asked {sender: evaluator, bytes: question}
          asked_all: &asked-all
            sender: evaluator
            bytes: question * (ceil(batch / group) - 1) + ot * 128 * ceil(last_ots / 128) + packed(last_ots) - question
          garbled: &streamed {sender: garbler, after: asked, bytes: 16 + correction * inputs1 + tables + packed(outputs1)}
          end1: max(garbled, asked_all)
          end0: {sender: evaluator, after: end1, bytes: packed(outputs0)}

- name: gmw
  credit: *ours
  trust: *our-trust
  adversary: semi-honest
  fixed_key: true
  colour: "#E69F00"
  marker: triangle-down
  cost: {start_ms: 30, memory_per_and: 1}
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &gmw
        ["{program[bench2pc-builtin]}", gmw, "--party={party}", "--address={address[party0]}:7766",
         "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    - {name: party1, party: 1, connects: [party0], command: *gmw}
  layout:
    steps:
      setup: {sender: [party0, party1], bytes: 16 * 128 * ceil(and_gates / 128)}
      shares0: {sender: party0, after: setup, bytes: packed(inputs0)}
      shares1: {sender: party1, after: setup, bytes: packed(inputs1)}
      shared: max(shares0, shares1)
      # The statistics have no layer's width, so rounding a layer up to bytes adds its mean.
      layer: &layer max(1, (and_gates / max(1, and_depth) + 1.5) / 4)
      evaluated: {sender: [party0, party1], after: shared, bytes: layer, times: and_depth}
      end0: {sender: party1, after: evaluated, bytes: packed(outputs0)}
      end1: {sender: party0, after: evaluated, bytes: packed(outputs1)}

- name: aby-yao
  family: ABY
  format: aby
  trust: &semi-honest The peer follows the protocol (semi-honest), and the link is neither encrypted nor authenticated.
  adversary: semi-honest
  fixed_key: true
  closing_round_trips: 0.5
  colour: "#0072B2"
  marker: square
  phase_bytes: &aby-counters {counted_by: ABY, setup: aby_setup_sent_bytes, online: aby_online_sent_bytes}
  cost: {start_ms: 200, start_round_trips: 6, gate_ns: 300, layer_us: 0, memory_per_gate: 200, memory_per_and: 64}
  option_choices: &aby-options
    threads: [1, 2, 3, 4, 5, 6, 7, 8, 12, 16]
    security_bits: [128, 112, 80]
  # ABY's XOR of 112-bit labels writes past their end, into the next instance's label.
  no_batches_with: {security_bits: [112]}
  version: &aby-version [cmake, "-DPREFIX={installed[ABY_PREFIX]}", -P, "{config_dir}/aby-runners/cmake/Version.cmake"]
  build: &aby-runner
    installed: {ABY_PREFIX: include/abycore/aby/abyparty.h}
    remedy: >-
      Install ABY by its makers' instructions (https://github.com/encryptogroup/ABY),
      and set ABY_PREFIX to its CMAKE_INSTALL_PREFIX.
    tools: [cmake]
    sources: [aby-runners, common/runner-protocol/cpp, "{installed[ABY_PREFIX]}/lib*/libaby.*",
              "{installed[ABY_PREFIX]}/lib*/libotextension.*", "{installed[ABY_PREFIX]}/lib*/libencrypto_utils.*",
              "{installed[ABY_PREFIX]}/lib*/librelic*"]
    commands:
      - [cmake, -S, "{config_dir}/aby-runners", -B, tree, "-DABY_PREFIX={installed[ABY_PREFIX]}"]
      - [cmake, --build, tree, --parallel, "{cores}"]
    programs: [tree/bench2pc-aby]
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
  layout: &aby-yao-layout
    # The base OTs have widened the window of the OTs' sender, which is the garbler.
    warm: [server]
    reloads: true
    # sndthread.cpp writes a channel and a length before each message, one by one. An empty message closes the channel.
    first_writes: &aby-header [1, 8]
    steps: &aby-yao-steps
      label: 16
      tables: label * (2 * and_gates - 3 * universal_gates)
      own_labels: label * (inputs0 - 4 * universal_gates)
      # OTs and garbled gates go 131,072 at a time, the OTs with their first index and their count.
      headers: ceil((and_gates - 3 * universal_gates) / 131072) + min(1, universal_gates)
      extended: {sender: client, bytes: inputs1 and label * 128 * ceil(inputs1 / 128) + 25 * ceil(inputs1 / 131072) + 9}
      ots_closed: {sender: server, after: extended, bytes: inputs1 and 9}
      setup: {sender: server, after: extended, bytes: 9 * headers + tables + (outputs1 and 9 + packed(outputs1))}
      # The server's own labels follow the tables without a pause.
      own: {sender: server, after: extended, bytes: own_labels and 9 + own_labels}
      choices: {sender: client, after: setup, bytes: inputs1 and 9 + packed(inputs1)}
      labels: {sender: server, after: choices, bytes: inputs1 and 9 + 2 * label * inputs1}
      # Each closes once it has all that it needs, and ends when the other has closed.
      end0: {sender: client, after: "max(own, labels)", bytes: (outputs0 and 9 + packed(outputs0)) + 9}
      end1: {sender: server, after: end0 if outputs0 else choices, bytes: 9}
  # Labels and OT columns shrink with the security parameter.
  when:
    - {options: {security_bits: 112}, layout: {<<: *aby-yao-layout, steps: {<<: *aby-yao-steps, label: 14}}}
    - {options: {security_bits: 80}, layout: {<<: *aby-yao-layout, steps: {<<: *aby-yao-steps, label: 10}}}

- name: aby-gmw
  family: ABY
  format: aby
  trust: *semi-honest
  adversary: semi-honest
  fixed_key: true
  closing_round_trips: 0.5
  colour: "#D55E00"
  marker: diamond
  phase_bytes: *aby-counters
  cost: {start_ms: 200, start_round_trips: 7, gate_ns: 300, layer_us: 150, memory_per_gate: 230, memory_per_layer: 1500,
         memory_per_and: 64}
  option_choices: *aby-options
  version: *aby-version
  build: *aby-runner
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
  # Neither is warm: each sends its matrix as the OTs' receiver, so on the connection where its window is still narrow.
  layout: &aby-gmw-layout
    reloads: true
    first_writes: *aby-header
    steps: &aby-gmw-steps
      label: 16
      # boolsharing.cpp makes 8 spare triples for each round, of which the inputs and the outputs have one each.
      triples: and_gates and and_gates + 8 * (and_depth + 2)
      matrix: triples and label * 128 * ceil(triples / 128) + 25 * ceil(triples / 131072) + 9
      extended: {sender: [server, client], bytes: matrix}
      setup: {sender: [server, client], after: extended, bytes: triples and 9}
      shares0: {sender: server, after: setup, bytes: inputs0 and 9 + packed(inputs0)}
      shares1: {sender: client, after: setup, bytes: inputs1 and 9 + packed(inputs1)}
      shared: max(shares0, shares1)
      layer: 9 + 2 * max(1, (and_gates / max(1, and_depth) + 3.5) / 8)
      evaluated: {sender: [server, client], after: shared, bytes: layer, times: and_depth}
      opened0: {sender: client, after: evaluated, bytes: outputs0 and 9 + packed(outputs0)}
      opened1: {sender: server, after: evaluated, bytes: outputs1 and 9 + packed(outputs1)}
      end0: {sender: client, after: opened1, bytes: 9}
      end1: {sender: server, after: opened0, bytes: 9}
  when:
    - {options: {security_bits: 112}, layout: {<<: *aby-gmw-layout, steps: {<<: *aby-gmw-steps, label: 14}}}
    - {options: {security_bits: 80}, layout: {<<: *aby-gmw-layout, steps: {<<: *aby-gmw-steps, label: 10}}}

# The second list has today's rivals. A config's own backend may have one of these names.
rivals:
# The same host, parties and messages. Its {circuit} is the function's program on words.
- <<: *sgx
  name: sgx-words
  accepts: [words]
  colour: "#00543D"
  marker: star

- name: aby-mixed
  family: ABY
  accepts: [words]
  trust: *semi-honest
  adversary: semi-honest
  fixed_key: true
  closing_round_trips: 0.5
  colour: "#003F6B"
  marker: pentagon
  phase_bytes: *aby-counters
  cost: {start_ms: 200, start_round_trips: 7, round_trips: 10, bytes_per_and: 32, memory_per_and: 100}
  option_choices:
    sharing: &sharings [auto, yao, boolean, arithmetic+yao, arithmetic+boolean]
    threads: [1, 2, 3, 4, 5, 6, 7, 8, 12, 16]
    security_bits: [128, 80]
  version: *aby-version
  build: *aby-runner
  roles:
    - name: server
      party: 0
      listens: 7766
      command: &aby-mixed
        ["{program[bench2pc-aby]}", --protocol=mixed, "--party={party}", "--address={address[server]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         --programming-bits=0, "--batch={batch}", "--threads={option[threads]}",
         "--security-bits={option[security_bits]}"]
    - {name: client, party: 1, connects: [server], command: *aby-mixed}
  # The bytes follow from ABY's messages. The times are fitted to its runs on two cores of AMD Zen 3.
  planner:
    arithmetic_input: {words: 1, ns: 120, rounds: 1}
    arithmetic_local: {ns: 2, gate_ns: 100}
    product_bit: {bytes: 16, words: 1, slowness: 2, ns: 20, rounds: 1, setup_rounds: 4, setup_ms: 4}
    arithmetic_output: {words: 1, ns: 20, rounds: 1}
    boolean_input: {bytes: 0.125, ns: 1, gate_ns: 200, rounds: 1}
    boolean_xor: {ns: 0.05, gate_ns: 100}
    boolean_move: {ns: 2, gate_ns: 100}
    boolean_and: {bytes: 16.25, ns: 150, gate_ns: 300, rounds: 1, setup_rounds: 4, setup_ms: 4}
    boolean_vector: {bytes: 20.125, ns: 250, gate_ns: 1000, rounds: 1, setup_rounds: 2, setup_ms: 6}
    boolean_output: {bytes: 0.125, ns: 1, gate_ns: 200, rounds: 1}
    yao_input0: {bytes: 16, ns: 60, gate_ns: 300}
    yao_input1: {bytes: 48, ns: 400, gate_ns: 300, rounds: 2, setup_rounds: 1}
    yao_xor: {ns: 3, gate_ns: 200}
    yao_move: {ns: 15, gate_ns: 200}
    yao_and: {bytes: 32, ns: 150, gate_ns: 300, setup_ms: 1}
    arithmetic_to_yao: {bytes: 96, ns: 600, gate_ns: 1500, rounds: 2, setup_ms: 2}
    yao_to_boolean: {ns: 10, gate_ns: 200}
    boolean_to_yao: {bytes: 48, ns: 300, gate_ns: 300, rounds: 2, setup_rounds: 2, setup_ms: 2}
    boolean_to_arithmetic: {bytes: 16, words: 2, ns: 600, gate_ns: 300, rounds: 2, setup_rounds: 2, setup_ms: 1}
    round: {ns: 110000}

- name: yao-three-halves
  credit: *ours
  trust: *our-trust
  adversary: semi-honest
  fixed_key: true
  colour: "#CC79A7"
  marker: triangle-up
  cost: {start_ms: 25, layer_us: 0}
  option_choices: *schedules
  roles:
    - name: garbler
      party: 0
      listens: 7766
      command: &three-halves
        ["{program[bench2pc-builtin]}", yao-three-halves, "--schedule={option[schedule]}", "--party={party}",
         "--address={address[garbler]}:7766", "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}",
         "--batch={batch}"]
    - {name: evaluator, party: 1, connects: [garbler], command: *three-halves}
  layout:
    steps:
      # A switch of a universal circuit counts as an AND, and a universal gate as three.
      switches: &switches programming_bits - 4 * universal_gates
      tables: &small-tables
        packed(197 * (and_gates - switches - 3 * universal_gates)) + 16 * switches + 48 * universal_gates
      # The evaluator's choices do not wait for the last 12 KiB, unless its labels are longer than that.
      overlap: min(12288, tables + packed(outputs1)) if inputs1 <= 768 else 0
      garbled: {sender: garbler, bytes: tables + packed(outputs1) - overlap}
      rest: {sender: garbler, bytes: overlap}
      # SoftSpoken sends a bit for each 4 bits of the OTs' delta, except the first.
      ot: &soft-spoken 31 / 8
      extended: {sender: evaluator, bytes: ot * 128 * ceil(inputs1 / 128)}
      setup: garbled if overlap else max(garbled, extended)
      choices: {sender: evaluator, after: garbled if inputs1 else 0, bytes: packed(inputs1)}
      labels: {sender: garbler, after: choices, bytes: 16 * (inputs0 - programming_bits + inputs1)}
      end1: max(garbled, rest, labels)
      end0: {sender: evaluator, after: end1, bytes: packed(outputs0)}
  when:
    - options: *stream
      caveat: *no-setup
      layout:
        steps:
          switches: *switches
          tables: *small-tables
          labelled0: inputs0 - programming_bits
          ot: *soft-spoken
          correction: 0
          group: *group
          group_ots: *group-ots
          last_ots: *last-ots
          question: *question
          asked: *asked
          asked_all: *asked-all
          garbled: *streamed
          end1: max(garbled, asked_all)
          end0: {sender: evaluator, after: end1, bytes: packed(outputs0)}

- name: gmw-silent
  credit: *ours
  trust: *our-trust
  adversary: semi-honest
  fixed_key: true
  colour: "#8C6D1F"
  marker: triangle-down
  cost: {start_ms: 40, memory_per_and: 1, stock_evaluations: 2}
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &gmw-silent
        ["{program[bench2pc-builtin]}", gmw-silent, "--party={party}", "--address={address[party0]}:7766",
         "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    - {name: party1, party: 1, connects: [party0], command: *gmw-silent}
  layout:
    steps:
      ots: 2 * 128 * ceil(and_gates / 128)
      ot: 15 / 8
      # Ferret's parameter sets, as the engine compiles them in. A set has the secret, the trees, their depth and the lanes.
      sets: &sets {json: engine/src/ot/ferret/sets.json}
      row0: &row0 2 ** sets[0][2]
      row1: &row1 sets[1][3] * 2 ** sets[1][2]
      base0: &base0 128 * ceil((sets[0][0] + sets[0][1] * sets[0][2]) / 128)
      base1: &base1 sets[1][3] * (sets[1][0] + sets[1][1] * sets[1][2])
      # An instance keeps back enough rows of trees to start a large one, and hands out the OTs of the others.
      open0: &open0 row0 * (sets[0][1] - ceil(base1 / row0))
      open1: &open1 row1 * (sets[1][1] - ceil(base1 / row1))
      bytes0: &bytes0 16 * sets[0][2]
      bytes1: &bytes1 16 * sets[1][2] * sets[1][3]
      # A first evaluation starts Ferret if that sends less. Small instances follow its first, or else large ones.
      starts: &starts (1 - further) * (ot * (ots - base0) > bytes0 * ceil(ots / row0))
      later: &later max(0, ots - open0)
      first_trees: &first-trees >-
        bytes0 * ceil((ots - later) / row0) + (bytes0 * (ceil(later / row0) + ceil(base0 / row0) * ceil(later / open0))
        if later <= 3 * open0 else
        bytes0 * ceil(base1 / row0) + bytes1 * (ceil(later / row1) + ceil(base1 / row1) * (ceil(later / open1) - 1)))
      # Further evaluations keep to one set. Each pays its share of the rows that start that set's next instance.
      further_trees: &further-trees >-
        bytes0 * ceil(ots / row0) * (1 + ceil(base0 / row0) * row0 / open0) if ots <= 3 * row0 else
        bytes1 * ceil(ots / row1) * (1 + ceil(base1 / row1) * row1 / open1)
      extended: {sender: party1, bytes: ot * (1 - further) * (base0 if starts else ots)}
      trees: {sender: party0, after: extended, bytes: further * further_trees + starts * first_trees}
      setup: max(extended, trees)
      shares0: {sender: party0, after: extended, bytes: packed(inputs0)}
      shares1: {sender: party1, after: trees if further or starts else 0, bytes: packed(inputs1)}
      shared: max(setup, shares0, shares1)
      layer: *layer
      evaluated: {sender: [party0, party1], after: shared, bytes: layer, times: and_depth}
      end0: {sender: party1, after: evaluated, bytes: packed(outputs0)}
      end1: {sender: party0, after: evaluated, bytes: packed(outputs1)}

- name: mixed
  credit: *ours
  accepts: [words]
  trust: *our-trust
  adversary: semi-honest
  fixed_key: true
  colour: "#B8336A"
  marker: pentagon
  cost: {start_ms: 40, round_trips: 10, bytes_per_and: 4, memory_per_and: 25, stock_evaluations: 2}
  option_choices:
    sharing: *sharings
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &mixed
        ["{program[bench2pc-builtin]}", mixed, "--party={party}", "--address={address[party0]}:7766",
         "--circuit={circuit}", "--receivers={receivers}", "--batch={batch}"]
    - {name: party1, party: 1, connects: [party0], command: *mixed}
  # The bytes follow from its messages. The times are estimates for AMD Zen 3, which `make benchmarks` puts to the test.
  planner:
    ot: {bytes: 0.1, ns: 10, start_units: 74000, start_bytes: 1.9, start_ns: 40, setup_ms: 6, setup_rounds: 3}
    reverse_ot: {bytes: 0.1, ns: 10, start_units: 74000, start_bytes: 1.9, start_ns: 40, setup_ms: 4}
    arithmetic_local: {ns: 1, gate_ns: 50}
    correction: {ns: 3, gate_ns: 300}
    product_bit: {bytes: 0.125}
    output_bit: {bytes: 0.125, ns: 0.1}
    boolean_xor: {ns: 0.01, gate_ns: 40}
    boolean_move: {ns: 1, gate_ns: 50}
    boolean_and: {bytes: 0.25, ns: 2, gate_ns: 60}
    vector_bit: {bytes: 0.125, ns: 0.3, gate_ns: 300}
    yao_label: {bytes: 0.125, ns: 10, gate_ns: 100}
    yao_xor: {ns: 1, gate_ns: 20}
    yao_move: {ns: 2, gate_ns: 50}
    yao_and: {bytes: 24.625, ns: 5, gate_ns: 50}
    yao_half: {bytes: 16, ns: 5, gate_ns: 50}
    round: {ns: 60000}

- name: yao-authenticated
  credit: *ours
  trust: >-
    The peer may deviate, and can always abort. The link is neither encrypted nor authenticated.
    It is bench2pc's own unaudited code, not emp.
  adversary: malicious
  fixed_key: true
  colour: "#3B1466"
  marker: triangle-up
  cost: {start_ms: 60, gate_ns: 100, layer_us: 0, memory_per_and: 150, stock_evaluations: 2}
  roles:
    - name: garbler
      party: 0
      listens: 7766
      command: &authenticated
        ["{program[bench2pc-builtin]}", yao-authenticated, "--party={party}", "--address={address[garbler]}:7766",
         "--circuit={circuit}", "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    - {name: evaluator, party: 1, connects: [garbler], command: *authenticated}
  layout:
    steps:
      # The sizes of a bucket, as the engine compiles them in, each with its fewest buckets. It takes the fewest triples.
      sizes: {json: engine/src/authenticated/buckets.json}
      of3: 3 * max(and_gates, sizes[0][1])
      of4: 4 * max(and_gates, sizes[1][1])
      of5: 5 * max(and_gates, sizes[2][1])
      of6: 6 * max(and_gates, sizes[3][1])
      of7: 7 * max(and_gates, sizes[4][1])
      leaky: and_gates and min(of3, of4, of5, of6, of7, 8 * max(and_gates, sizes[5][1]))
      size: 3 if leaky >= of3 else 4 if leaky >= of4 else 5 if leaky >= of5 else 6 if leaky >= of6 else 7 + (leaky < of7)
      # Each chunk repeats the flights of the setup. Here they follow each other, and share the bytes.
      chunks: max(1, and_gates // sizes[0][1])
      ots: 128 * ceil((3 * leaky + and_gates + max(inputs0, inputs1)) / 128)
      ot: *soft-spoken
      sets: *sets
      row0: *row0
      row1: *row1
      base0: *base0
      base1: *base1
      open0: *open0
      open1: *open1
      bytes0: *bytes0
      bytes1: *bytes1
      starts: *starts
      later: *later
      first_trees: *first-trees
      further_trees: *further-trees
      # SoftSpoken's check takes 128 OTs and 48 bytes. Ferret's takes 128 checked OTs, and two flights with 48 bytes.
      extended: {sender: &each-way [garbler, evaluator], bytes: (1 - further) * (ot * ((base0 if starts else ots) + 128) + 48)}
      trees: {sender: *each-way, after: extended, bytes: (further * further_trees + starts * first_trees) / chunks, times: chunks}
      checked: {sender: *each-way, after: trees, bytes: (further or starts) * (256 * ot + 96) / 3, times: 3 * chunks}
      rows: {sender: *each-way, after: checked, bytes: (16 * leaky + packed(leaky)) / (2 * chunks), times: 2 * chunks}
      agreed: {sender: *each-way, after: rows, bytes: leaky and 24, times: 2 * chunks}
      opened: {sender: *each-way, after: agreed, bytes: leaky and (size + 1) * packed(and_gates) / chunks + 32, times: chunks}
      setup: {sender: garbler, after: opened, bytes: 32 * and_gates + packed(and_gates)}
      masked: {sender: evaluator, after: setup, bytes: packed(inputs1)}
      labels: {sender: garbler, after: masked, bytes: 16 * (inputs0 + inputs1)}
      values: {sender: evaluator, after: labels, bytes: packed(and_gates) + 32}
      end1: {sender: garbler, after: values, bytes: 32 + (outputs1 and packed(outputs1) + 32)}
      end0: {sender: evaluator, after: end1, bytes: outputs0 and packed(outputs0) + 32}

- name: emp-sh2pc
  tags: [0.3.0]
  format: bristol-fashion
  trust: *semi-honest
  caveat: It streams its tables and has no separate setup, so its online time is the whole evaluation.
  adversary: semi-honest
  colour: "#56B4E9"
  marker: pentagon
  cost: {start_ms: 60, gate_ns: 400, layer_us: 0, memory_per_gate: 64, stock_evaluations: 2}
  declines: &needs-inputs {no_inputs: "Its reader has no gate for a constant, so a circuit needs an input."}
  version: [cmake, "-DPREFIX={installed[EMP_PREFIX]}", -DPROTOCOL=sh2pc, -P, "{config_dir}/frameworks/emp/version.cmake"]
  build:
    installed: {EMP_PREFIX: include/emp-sh2pc/sh_gen.h}
    remedy: &emp-remedy >-
      Install emp-tool, emp-ot, emp-sh2pc and emp-ag2pc at 0.3.0 by their makers' instructions
      (https://github.com/emp-toolkit), and set EMP_PREFIX to their CMAKE_INSTALL_PREFIX.
    tools: [cmake]
    sources: &emp-sources
      [frameworks/emp, common/runner-protocol/cpp, "{installed[EMP_PREFIX]}/include/emp-*/**/*.h*",
       "{installed[EMP_PREFIX]}/lib*/libemp-tool.*"]
    commands:
      - &emp-cmake [cmake, -S, "{config_dir}/frameworks/emp", -B, tree, "-DCMAKE_PREFIX_PATH={installed[EMP_PREFIX]}"]
      - [cmake, --build, tree, --parallel, "{cores}", --target, bench2pc-emp-sh2pc]
    programs: [tree/bin/bench2pc-emp-sh2pc]
  roles:
    - name: alice
      party: 0
      listens: 7766
      command: &emp-sh2pc
        ["{program[bench2pc-emp-sh2pc]}", "--party={party}", "--address={address[alice]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         "--batch={batch}"]
    - {name: bob, party: 1, connects: [alice], command: *emp-sh2pc}
  layout:
    # The stock of OTs has widened the window of their receiver.
    warm: [bob]
    steps:
      # sh_eva.h sends a byte for each OT from its stock, and replaces that OT later. A longer input bypasses the stock.
      choices: {sender: bob, bytes: inputs1 + further * 16 * inputs1 if inputs1 <= 16384 else 16 * 128 * ceil(inputs1 / 128)}
      # The garbler's own labels come from a shared seed. An output bit takes a byte.
      end1: {sender: alice, after: choices, bytes: 32 * and_gates + outputs1}
      end0: {sender: bob, after: end1, bytes: outputs0}

- name: emp-ag2pc
  tags: [0.3.0]
  format: bristol
  trust: &malicious The peer may deviate, and can always abort. The link is neither encrypted nor authenticated.
  caveat: Version 0.3.0 compares only 20 bits of each MAC, and never aborts on a bad one, so it does not stop a cheating peer.
  adversary: malicious
  fixed_key: true
  colour: "#6A3D9A"
  marker: pentagon
  cost: {start_ms: 100, gate_ns: 600, layer_us: 0, memory_per_and: 3000}
  declines: *needs-inputs
  version: [cmake, "-DPREFIX={installed[EMP_PREFIX]}", -DPROTOCOL=ag2pc, -P, "{config_dir}/frameworks/emp/version.cmake"]
  build:
    installed: {EMP_PREFIX: include/emp-ag2pc/2pc.h}
    remedy: *emp-remedy
    tools: [cmake]
    sources: *emp-sources
    commands: [*emp-cmake, [cmake, --build, tree, --parallel, "{cores}", --target, bench2pc-emp-ag2pc]]
    programs: [tree/bin/bench2pc-emp-ag2pc]
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &emp-ag2pc
        ["{program[bench2pc-emp-ag2pc]}", "--party={party}", "--address={address[party0]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         "--batch={batch}"]
    - {name: party1, party: 1, connects: [party0], command: *emp-ag2pc}
  # ALICE garbles. Each party has the main connection, and two more for the triples.
  layout:
    steps:
      # fpre.h makes at least 320 triples, each from a bucket of leaky ones.
      triples: 2 * ceil(max(and_gates, 320) / 2)
      leaky: triples * (3 if triples >= 280000 else 4 if triples >= 3100 else 5)
      matrix: 16 * 128 * ceil(3 * leaky / 128)
      extended: {sender: [bob-1, alice-2], bytes: matrix}
      # Each half of the check has a connection. They share the link, which a layout cannot say.
      asked: {sender: [alice-1, alice-2], after: extended, bytes: 8 * leaky}
      answered: {sender: [bob-1, bob-2], after: asked, bytes: 8 * leaky}
      # The rest of the check, a coin toss, the buckets and a test of equality take turns.
      combined: {sender: alice-1, after: answered, bytes: (leaky / 2 + 144) / 9, times: 9}
      # 2pc.h draws a mask for each input and each AND.
      wires: inputs0 + inputs1 + and_gates
      masks: 16 * 128 * ceil(wires / 128)
      masked: {sender: bob-1, after: combined, bytes: masks}
      masked_too: {sender: alice-2, after: masked, bytes: masks}
      opened: {sender: alice, after: masked, bytes: and_gates / 4}
      opened_too: {sender: bob, after: "max(opened, masked_too)", bytes: and_gates / 4}
      # BOB is party 1 if that gets the output. A row has a label and 5 bytes of a MAC.
      bobs: inputs1 if outputs1 else inputs0
      alices: inputs0 + inputs1 - bobs
      garbled: {sender: alice, after: opened_too, bytes: 84 * and_gates + 5 * bobs}
      macs: {sender: bob, after: garbled, bytes: 5 * alices}
      setup: garbled
      inputs: {sender: bob, after: setup, bytes: bobs}
      labels: {sender: alice, after: "max(inputs, macs)", bytes: 17 * alices + 16 * bobs + 5 * (outputs1 or outputs0)}
      end1: labels
      end0: {sender: bob, after: labels, bytes: 11 * outputs0 if outputs1 else 0}

- name: emp1-sh2pc
  tags: ["1.0"]
  format: bristol-fashion
  trust: *semi-honest
  caveat: It streams its tables and has no separate setup, so its online time is the whole evaluation.
  adversary: semi-honest
  colour: "#0072B2"
  marker: hexagon
  cost: {start_ms: 60, gate_ns: 400, layer_us: 0, memory_per_gate: 64, stock_evaluations: 2}
  declines: *needs-inputs
  version: [cmake, "-DPREFIX={installed[EMP1_PREFIX]}", -DPROTOCOL=sh2pc, -P, "{config_dir}/frameworks/emp/version.cmake"]
  build:
    installed: {EMP1_PREFIX: include/emp-sh2pc/sh2pc_session.h}
    remedy: &emp1-remedy >-
      Install emp-tool 2ea73a3, emp-ot 8404131 and emp-sh2pc c71f981 by their makers' instructions
      (https://github.com/emp-toolkit), and set EMP1_PREFIX to their CMAKE_INSTALL_PREFIX.
      emp-ag2pc a245ca0 installs nothing, so copy its folder emp-ag2pc into include/ there.
    tools: [cmake]
    sources: &emp1-sources
      [frameworks/emp, common/runner-protocol/cpp, "{installed[EMP1_PREFIX]}/include/emp-*/**/*.h*",
       "{installed[EMP1_PREFIX]}/lib*/libemp-*"]
    commands:
      - &emp1-cmake
        [cmake, -S, "{config_dir}/frameworks/emp", -B, tree, -DEMP1=ON, "-DCMAKE_PREFIX_PATH={installed[EMP1_PREFIX]}"]
      - [cmake, --build, tree, --parallel, "{cores}", --target, bench2pc-emp1-sh2pc]
    programs: [tree/bin/bench2pc-emp1-sh2pc]
  roles:
    - name: alice
      party: 0
      listens: 7766
      command: &emp1-sh2pc
        ["{program[bench2pc-emp1-sh2pc]}", "--party={party}", "--address={address[alice]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         "--batch={batch}"]
    - {name: bob, party: 1, connects: [alice], command: *emp1-sh2pc}
  layout:
    warm: [bob]
    steps:
      # As in 0.3.0, but sh2pc_session.h packs the corrections, and iknp.cpp sends 127 bits for each OT, 2,048 at a time.
      ots: inputs1 if further else 2048 * ceil(inputs1 / 2048) if inputs1 > 16384 else 0
      choices: {sender: bob, bytes: packed(inputs1) + 127 * ots / 8}
      end1: {sender: alice, after: choices, bytes: 32 * and_gates + outputs1}
      end0: {sender: bob, after: end1, bytes: outputs0}

- name: emp1-ag2pc
  tags: ["1.0"]
  format: bristol-fashion
  trust: *malicious
  caveat: >-
    Its API takes the inputs before it makes its triples, so its online time is the whole evaluation.
    Its makers call it unaudited, and its garbler does not check the masked values from which it takes its output.
  adversary: malicious
  colour: "#3F1F66"
  marker: diamond
  cost: {start_ms: 60, gate_ns: 600, layer_us: 0, memory_per_and: 830}
  declines: *needs-inputs
  version: [cmake, "-DPREFIX={installed[EMP1_PREFIX]}", -DPROTOCOL=ag2pc, -P, "{config_dir}/frameworks/emp/version.cmake"]
  build:
    installed: {EMP1_PREFIX: include/emp-ag2pc/backend/engine.h}
    remedy: *emp1-remedy
    tools: [cmake]
    sources: *emp1-sources
    commands: [*emp1-cmake, [cmake, --build, tree, --parallel, "{cores}", --target, bench2pc-emp1-ag2pc]]
    programs: [tree/bin/bench2pc-emp1-ag2pc]
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &emp1-ag2pc
        ["{program[bench2pc-emp1-ag2pc]}", "--party={party}", "--address={address[party0]}", --port=7766,
         "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--receivers={receivers}",
         "--batch={batch}"]
    - {name: party1, party: 1, connects: [party0], command: *emp1-ag2pc}
  # ALICE garbles, and is party 0 if that gets the output. Each party sends nearly all of its bytes on one of two connections.
  layout:
    steps:
      # The runner splits a batch evenly. Each chunk repeats the steps from `masked` to `checked`.
      chunks: ceil(batch / max(1, -ceil(-10000000 * batch / max(and_gates, 1))))
      ands: and_gates / chunks
      runs: chunks if ands else 0
      bucket: 3 if ands > 1048576 else 4 if ands > 10321 else 5 if ands > 1024 else 6
      # SoftSpoken makes 8,192 OTs at a time in each direction. pass_ctx.h draws 16,384 masks at a time.
      piece: 31 * 1024
      wires: inputs0 + inputs1
      draws: ceil(ands / 16384)
      pieces: ceil((wires / chunks + (3 * bucket - 2) * ands) / 8192) - ceil(wires / 8192) / chunks
      extended: {sender: &duplex [alice, bob], bytes: piece * ceil(wires / 8192)}
      # protocol.h sends a byte for each share of a mask, and one for each input bit.
      shared: {sender: *duplex, after: extended, bytes: 1.5 * wires + 32}
      labels: {sender: alice, after: shared, bytes: 16 * wires}
      # The first message of each kind widens TCP's window, so the others are a step of their own.
      masked: {sender: *duplex, after: shared, bytes: 2 * piece, times: "min(draws, 1)"}
      masked_too: {sender: *duplex, after: masked, bytes: 2 * piece, times: "max(chunks * draws - 1, 0)"}
      # triple_pool.h makes a bucket's layers in turn. Each waits for any new OTs, its half gates and one or two bits an AND.
      waits: min(bucket, ceil(pieces))
      drawn: {sender: *duplex, after: "max(masked_too, labels)", bytes: &layer-ots "piece * pieces / max(waits, 1)", times: "min(runs * waits, 1)"}
      halves: {sender: *duplex, after: drawn, bytes: 16 * ands, times: "min(runs, 1)"}
      drawn_too: {sender: *duplex, after: halves, bytes: *layer-ots, times: "max(runs * waits - 1, 0)"}
      halves_too: {sender: *duplex, after: drawn_too, bytes: 16 * ands, times: "max(runs * bucket - 1, 0)"}
      opened: {sender: *duplex, after: halves_too, bytes: packed(ands), times: runs * (2 * bucket - 1)}
      # The last message of the test of equality travels with ALICE's part of the next step.
      compared: {sender: alice, after: opened, bytes: 56, times: 2 * runs}
      aligned: {sender: *duplex, after: compared, bytes: 2 * packed(ands), times: runs}
      garbled: {sender: alice, after: aligned, bytes: 33 * ands, times: runs}
      evaluated: {sender: bob, after: garbled, bytes: packed(ands), times: runs}
      digest: {sender: alice, after: evaluated, bytes: 32, times: runs}
      # The check of the OTs. The first also ends the base OTs, which takes one more flight.
      checked: {sender: *duplex, after: digest, bytes: 528, times: chunks}
      based: {sender: *duplex, after: checked, bytes: 2080, times: 1 - further}
      to_alice: {sender: bob, after: digest, bytes: (outputs0 or outputs1) + 32}
      end0: max(based, to_alice)
      end1: {sender: alice, after: end0, bytes: outputs1 + 32, times: 1 if outputs0 and outputs1 else 0}

- name: polytune
  format: bristol-fashion
  trust: *malicious
  caveat: It is made for any number of parties, and does its base OTs anew in every evaluation.
  adversary: malicious
  fixed_key: true
  colour: "#6A3D9A"
  marker: hexagon
  cost: {round_trips: 100, bytes_per_and: 1000, start_ms: 200, gate_ns: 20000, layer_us: 0, memory_per_and: 3000}
  # It is emp-ag2pc's protocol with more steps. That has 16 flights of setup, and three leaky triples or more for a table.
  lower_bound: {round_trips: 8, bytes_per_and: 240}
  declines: *needs-inputs
  version: [sed, -n, 's/^polytune = "=\(.*\)"/polytune \1/p', "{config_dir}/frameworks/polytune/Cargo.toml"]
  build:
    tools: [cargo]
    sources: [frameworks/polytune/Cargo.*, frameworks/polytune/src, common/runner-protocol]
    commands:
      # polytune's own benchmarks are built for the processor too.
      - [cargo, build, --release, --locked, "--manifest-path={config_dir}/frameworks/polytune/Cargo.toml",
         --target-dir=tree, '--config=build.rustflags=["-Ctarget-cpu=native"]']
    programs: [tree/release/bench2pc-polytune]
  roles:
    - name: garbler
      party: 0
      listens: 7766
      command: &polytune
        ["{program[bench2pc-polytune]}", "--party={party}", "--address={address[garbler]}:7766", "--circuit={circuit}",
         "--owners={owners}", "--receivers={receivers}", "--batch={batch}"]
    - {name: evaluator, party: 1, connects: [garbler], command: *polytune}

- &mp-spdz
  name: mp-spdz-yao
  format: bristol-fashion
  timing: whole-process
  encoding: decimal
  output_encoding: hex
  output: '^Reg\[\d+\] = (0x[0-9a-f]+)'
  own_timer: '^Time = (\S+) seconds'
  trust: *semi-honest
  adversary: semi-honest
  colour: "#56B4E9"
  marker: star
  cost: {round_trips: 15, bytes_per_and: 32, start_ms: 300, gate_ns: 400, layer_us: 0, memory_per_gate: 3000}
  # Reaching party 0, learning the addresses, connecting, the base OTs and their extension each take a round trip.
  lower_bound: {round_trips: 5, bytes_per_and: 32}
  declines:
    <<: *needs-inputs
    one_receiver: MP-SPDZ's binary circuits reveal an output to both parties.
  version: [python3, "{config_dir}/frameworks/mp-spdz/prepare.py", "{installed[MP_SPDZ_HOME]}", --version]
  build:
    installed: {MP_SPDZ_HOME: yao-party.x}
    remedy: &mp-spdz-remedy >-
      Build MP-SPDZ's yao-party.x and semi-bin-party.x by its makers' instructions (https://github.com/data61/MP-SPDZ),
      and set MP_SPDZ_HOME to its folder.
    tools: [python3]
  depends_on: [frameworks/mp-spdz, "{installed[MP_SPDZ_HOME]}/Compiler"]
  prepare:
    - [python3, "{config_dir}/frameworks/mp-spdz/prepare.py", "{installed[MP_SPDZ_HOME]}", --garbled, "--folder={scratch}",
       "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--batch={batch}"]
  roles:
    - name: party0
      party: 0
      listens: 7766
      command: &mp-spdz-yao
        [env, "--chdir={scratch}", "{installed[MP_SPDZ_HOME]}/yao-party.x", -p, "{party}", -h, "{address[party0]}",
         -pn, 7766, -OF, ., circuit]
    - {name: party1, party: 1, connects: [party0], command: *mp-spdz-yao}

- <<: *mp-spdz
  name: mp-spdz-semi-bin
  colour: "#E69F00"
  cost: {round_trips: 20, round_trips_per_layer: 0.5, bytes_per_and: 16, start_ms: 300, gate_ns: 400, memory_per_gate: 3000}
  lower_bound: {round_trips: 5, round_trips_per_layer: 0.5, bytes_per_and: 8}
  build: {installed: {MP_SPDZ_HOME: semi-bin-party.x}, remedy: *mp-spdz-remedy, tools: [python3]}
  prepare:
    - [python3, "{config_dir}/frameworks/mp-spdz/prepare.py", "{installed[MP_SPDZ_HOME]}", "--folder={scratch}",
       "--circuit={circuit}", "--input-groups={input_groups}", "--owners={owners}", "--batch={batch}",
       "--and-gates={and_gates}"]
  roles:
    - name: party0
      party: 0
      listens: 7766
      # The option counts words of 64 triples, so prepare.py works it out.
      command: &mp-spdz-semi-bin
        [sh, -c, 'cd "$0" && read -r words < batch-size && exec "$@" --batch-size "$words"', "{scratch}",
         "{installed[MP_SPDZ_HOME]}/semi-bin-party.x", -p, "{party}", -h, "{address[party0]}", -pn, 7766, -OF, ., circuit]
    - {name: party1, party: 1, connects: [party0], command: *mp-spdz-semi-bin}
