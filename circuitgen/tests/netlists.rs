//! BLIF, AIGER, ISCAS `.bench`, Yosys's JSON and straight-line programs.

use std::path::Path;

use circuitgen::{
    Bits, Circuit, formats,
    values::{self, BitOrder, Notation},
    xors,
};
use rand_chacha::{
    ChaCha8Rng,
    rand_core::{Rng, SeedableRng},
};

fn read(text: impl AsRef<[u8]>) -> Result<Circuit, String> {
    formats::read(text.as_ref(), Path::new("c")).map_err(|error| error.to_string())
}

/// The first output for each row of the inputs.
fn table(circuit: &Circuit) -> Vec<bool> {
    let whole = circuit.clone().regrouped(vec![circuit.shape().inputs()]).unwrap();
    let width = whole.shape().inputs() as usize;
    (0..1 << width)
        .map(|row| whole.evaluate(&[Bits::from_fn(width, |bit| row >> bit & 1 == 1)]).unwrap().get(0))
        .collect()
}

fn cover(rows: &[bool]) -> Circuit {
    let width = rows.len().ilog2();
    let names: String = (0..width).map(|bit| format!("x[{bit}] ")).collect();
    let cube = |row: usize| (0..width).map(|bit| (row >> bit & 1).to_string()).collect::<String>() + " 1\n";
    let cubes: String = (0..rows.len()).filter(|&row| rows[row]).map(cube).collect();
    read(format!(".inputs {names}\n.outputs y\n.names {names}y\n{cubes}")).unwrap()
}

#[test]
fn any_cover_computes_its_table_and_recovering_xors_keeps_it() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for width in (1..=8).cycle().take(200).chain([13]) {
        let sparse = random.next_u32() % 4 + 1 + 200 * u32::from(width == 13);
        let rows: Vec<_> = (0..1 << width).map(|_| random.next_u32() % (sparse + 1) == 0).collect();
        let circuit = cover(&rows);
        assert!(table(&circuit) == rows && table(&xors::recovered(&circuit).unwrap()) == rows);
    }
}

#[test]
fn recovering_xors_goes_on_past_a_not_whose_cuts_are_all_large() {
    let circuit = read(
        ".inputs a b c d e f g h i j k l m\n.outputs n\n.names a b c d o\n1011 1\n10-- 1\n.names o a p\n00 1\n\
         .names p p q\n01 1\n10 1\n.names o p r\n10 0\n11 0\n.names e q r r f g h s\n-111110 0\n\
         .names s i j k l m n\n1--001 0\n0110-1 0\n",
    )
    .unwrap();
    assert!(table(&xors::recovered(&circuit).unwrap()) == table(&circuit));
}

#[test]
fn a_cover_costs_what_its_gate_costs() {
    let ands = |width: u32, value: fn(usize) -> bool| {
        cover(&(0..1 << width).map(value).collect::<Vec<_>>()).stats().and_gates
    };
    assert_eq!([2, 6, 10].map(|width| ands(width, |row| row.count_ones() % 2 == 0)), [0; 3]);
    assert_eq!(ands(3, |row| row >> (1 + row % 2) & 1 == 1), 1);
    assert_eq!(ands(3, |row| row.count_ones() >= 2), 1);
    assert_eq!(ands(6, |row| row >> (2 + row % 4) & 1 == 1), 3);
    assert_eq!(ands(11, |row| row >> (3 + row % 8) & 1 == 1), 7);
}

const HALF_ADDERS: [&str; 5] = [
    ".model top\n.inputs a \\\n b\n.outputs s[1] s[0]\n.subckt both y=s[1] p=a q=t\n.names b t\n1 1\n.names a b s[0]\n00 0\n11 0\n.end\n\
     .model both\n.inputs p q\n.outputs y\n.names p q y # a comment\n11 1\n.end\n",
    "aag 5 2 0 2 3\n2\n4\n10\n6\n10 7 9\n6 2 4\n8 3 5\ni0 a\ni1 b\no0 s[0]\no1 s[1]\nc\nwords\n",
    "begin circuit x\nInputs: a b\nOutputs: s1:s2\nbegin SLP\nNOT s1 t\nXNOR t a b\nAND s2 a b\nend SLP\nend circuit\n",
    r#"{"modules": {"m": {"ports": {"a": {"direction": "input", "bits": [2]}, "b": {"direction": "input", "bits": [3]},
    "s": {"direction": "output", "bits": [4, 5]}}, "cells": {"c": {"type": "$add", "connections": {"A": [2], "B": [3], "Y": [4, 5]}}}}}}"#,
    "# 2 inputs\ns[1] = and(a, b) # first\nINPUT(a)\ninput( b )\nOUTPUT(s[0])\nOUTPUT(s[1])\ns[0]=BUFF(1)\n1 = LUT 0x6 ( a, b )\n",
];

#[test]
fn each_format_keeps_its_ports_however_it_was_saved() {
    let binary = b"aig 5 2 0 2 3\n10\n6\n\x02\x02\x03\x02\x01\x02i0 a\ni1 b\no0 s[0]\no1 s[1]\n";
    let saved = HALF_ADDERS
        .iter()
        .flat_map(|text| [text.to_string(), format!("\u{feff}\n{}", text.replace('\n', " \r\n"))]);
    for text in saved.map(String::into_bytes).chain([binary.to_vec()]) {
        let circuit = read(text).unwrap();
        let (ports, order) = (circuit.ports(), BitOrder::LsbFirst);
        for (a, b) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let inputs =
                values::assign(&[format!("b={b}"), format!("a = {a}")], &ports.inputs, order).unwrap();
            let output = circuit.evaluate(&inputs).unwrap();
            assert_eq!(
                values::by_name(&output, &ports.outputs, Notation::Decimal, order),
                format!("s = {}\n", a + b)
            );
        }
    }
}

#[test]
fn hidden_xors_are_counted_and_recovered() {
    let circuit = read(HALF_ADDERS[1]).unwrap();
    let recovered = xors::recovered(&circuit).unwrap();
    assert_eq!(
        [&circuit, &recovered].map(|each| (xors::hidden(each), each.stats().and_gates)),
        [(1, 3), (0, 1)]
    );
}

#[test]
fn a_fault_is_refused_by_name() {
    let blif = |body: &str| format!(".model m\n.inputs a\n.outputs y\n{body}\n.end\n");
    let bench = |gate: &str| format!("INPUT(a)\nOUTPUT(y)\n{gate}\n");
    let doubling: String =
        (0..60).map(|n| format!(".model m{n}\n.subckt m{0}\n.subckt m{0}\n.end\n", n + 1)).collect();
    let twice =
        |n| format!(r#""m{n}": {{"cells": {{"u": {{"type": "m{0}"}}, "v": {{"type": "m{0}"}}}}}}, "#, n + 1);
    let doubling_json =
        format!(r#"{{"modules": {{{}"m60": {{}}}}}}"#, (0..60).map(twice).collect::<String>());
    for (text, cause) in [
        (blif(".latch a y re clk 0"), "line 4: `y` is a latch"),
        (blif(".names a t y\n11 1\n.names y t\n1 1"), "`y` is in a combinational loop"),
        (blif(".names a t y\n11 1"), "`t` is read, but nothing drives it"),
        (blif(".names a y\n1 1\n.names y\n1"), "`y` is driven twice"),
        (blif(".subckt nand2 A=a Y=y"), "the cell `nand2` is unknown"),
        (blif(".subckt m a=a y=y"), "`m` contains itself"),
        (blif(".names a y\n11 1"), "line 5: a row of this cover has 1"),
        (doubling + ".model m60\n.end\n", "past the limit"),
        ("aag 1 0 1 1 0\n2 3\n2\n".into(), "1 latches"),
        ("aag 2 1 0 1 1\n2\n4\n4 4 2\n".into(), "combinational loop"),
        ("aig 999999999 1 0 1 999999998\n".into(), "past the limit"),
        ("aag 2 1 0 1 1\n2\n4\n".into(), "line 3: the file is cut short"),
        ("aag 2 1 0 1 1\n2\n4\n4 2 6\n".into(), "line 4: expected an AND's three literals, from 0 to 5"),
        ("aag 2 1 0 1 1\n2\n4\n5 2 2\n".into(), "line 4: the literal of an input or an AND must be even"),
        ("aag 2 1 0 1 1\n2\n4\n4 2 2\ni1 a\n".into(), "line 5: after the header's ANDs"),
        ("aag 1 1 0 1 1\n".into(), "fewer variables"),
        ("aig 2 1 0 1 1\n4\n\x02".into(), "cut short"),
        ("aig 2 1 0 1 1\n4\n\x05\x00".into(), "the AND with the literal 4 is broken"),
        (bench("y = DFF(a)"), "line 3: `y` is a `DFF`, and a circuit has no state"),
        (bench("y = MUX(a, a, a)"), "line 3: the gate `MUX` is unknown"),
        (bench("y = NOT(a, a)"), "line 3: `NOT` cannot have 2 inputs"),
        (bench("y = AND(a, a"), "line 3: expected INPUT(wire)"),
        (bench("y = LUT 0x4 (a)"), "line 3: this LUT's table must be a number of 2 bits"),
        (bench("y = LUT 0x (a)"), "line 3: a LUT's table is a number in hex"),
        (
            bench(&format!("y = LUT 0x1 ({}a)", "a,".repeat(12))),
            "line 3: a LUT's 13 inputs are past the limit",
        ),
        (bench("y = AND(a, n17_)"), "`n17_` is read, but nothing drives it"),
        (HALF_ADDERS[2].replace("AND", "MAJ"), "the gate `MAJ` is unknown"),
        (HALF_ADDERS[2].replace("end", "#"), "cut short"),
        (HALF_ADDERS[3].replace("$add", "$dff"), "`c` of type `$dff` holds state"),
        (doubling_json, "past the limit"),
        (
            HALF_ADDERS[3].replace("$add", "m").replace(r#""m": {"#, r#""m": {"attributes": {"top": 1}, "#),
            "contains itself",
        ),
        (HALF_ADDERS[3].replace("[4, 5]}}}", "[4, 4000000000]}}}"), "far greater than the file is long"),
        (HALF_ADDERS[3].replace("$add", "SB_LUT4"), "`SB_LUT4` is unknown"),
        (HALF_ADDERS[3].replace("[4, 5]}},", "[4, 9]}},"), "`s`, bit 1, is read, but nothing drives it"),
        (
            "library ieee;\nentity top is\nport(a: in std_logic);\n".into(),
            "in no format that circuitgen reads",
        ),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

/// The gate `y = kind(x[0], x[1], ...)`.
fn bench_gate(kind: &str, width: u32) -> Circuit {
    let names: Vec<_> = (0..width).map(|bit| format!("x[{bit}]")).collect();
    let inputs: String = names.iter().map(|name| format!("INPUT({name})\n")).collect();
    read(format!("{inputs}OUTPUT(y)\ny = {kind}({})\n", names.join(", "))).unwrap()
}

#[test]
fn a_bench_gate_takes_any_number_of_inputs() {
    for width in 1..=9 {
        let rows =
            |value: &dyn Fn(u32) -> bool| (0..1_u32 << width).map(|row| value(row.count_ones())).collect();
        let gates: [(_, _, Vec<_>, _); 3] = [
            ("AND", "nand", rows(&|ones| ones == width), width - 1),
            ("Or", "NOR", rows(&|ones| ones > 0), width - 1),
            ("xor", "XNOR", rows(&|ones| ones % 2 == 1), 0),
        ];
        for (kind, inverse, rows, ands) in gates {
            let [gate, inverse] = [kind, inverse].map(|kind| bench_gate(kind, width));
            assert_eq!(table(&gate), rows);
            assert!(table(&inverse).into_iter().eq(rows.iter().map(|row| !row)));
            assert_eq!([gate.stats().and_gates, inverse.stats().and_gates], [ands; 2]);
        }
    }
    assert_eq!(bench_gate("NAND", 8).stats().and_depth, 3);
}

#[test]
fn a_bench_file_has_abcs_tables_and_constants() {
    let mut random = ChaCha8Rng::seed_from_u64(0);
    for width in (2..=8).cycle().take(50) {
        let digits: Vec<_> = (0..1 << (width - 2)).map(|_| random.next_u32() % 16).collect();
        let hex: String = digits.iter().rev().map(|digit| format!("{digit:x}")).collect();
        let rows: Vec<_> = (0..1 << width).map(|row| digits[row / 4] >> (row % 4) & 1 == 1).collect();
        assert_eq!(table(&bench_gate(&format!("LUT 0x{hex} "), width)), rows);
    }
    for (gate, rows) in
        [("vdd", [true; 2]), ("GND", [false; 2]), ("a", [false, true]), ("LUT 0x1 (a)", [true, false])]
    {
        assert_eq!(table(&read(format!("INPUT(a)\nOUTPUT(y)\ny = {gate}")).unwrap()), rows, "{gate}");
    }
}

#[test]
fn lor_is_jiggs_name_for_or() {
    let gate = |name: &str| read(format!("1 3\n2 1 1\n1 1\n\n2 1 0 1 2 {name}\n")).unwrap();
    assert_eq!(gate("LOR"), gate("OR"));
}

/// ASCII lines with single spaces take a fast path.
#[test]
fn a_large_aiger_file_reads_alike_in_each_form() {
    let (mut random, count) = (ChaCha8Rng::seed_from_u64(0), 3000);
    let header = format!("{} 4 0 1 {count}\n", count + 4);
    let (mut ascii, mut binary) =
        (format!("aag {header}2\n4\n6\n8\n6009\n"), format!("aig {header}6009\n").into_bytes());
    for own in (10..).step_by(2).take(count) {
        let a = own - 1 - random.next_u32() % 8;
        let b = 2 + random.next_u32() % (a - 1);
        ascii += &format!("{own} {a} {b}\n");
        for distance in [own - a, a - b] {
            binary.extend((distance >= 0x80).then_some(distance as u8 | 0x80));
            binary.push(if distance >= 0x80 { distance >> 7 } else { distance } as u8);
        }
    }
    // ABC's own data follows.
    binary.extend(b"cn\0\0\0\x04top\0\n");
    let circuit = read(&ascii).unwrap();
    assert!(circuit.stats().and_gates > 2000);
    assert_eq!([read(ascii.replace(' ', "\t")).unwrap(), read(binary).unwrap()], [circuit.clone(), circuit]);
    let error = read(ascii.replace("\n4000 ", "\n4001 ")).unwrap_err();
    assert!(error.contains("line 2002: the literal of an input or an AND must be even"), "{error}");
}

#[test]
fn a_bus_that_is_listed_downward_takes_numbers_only_if_its_writer_is_known() {
    // In each, y is the bit that is listed first.
    let blif = ".model m\n.inputs a[1] a[0]\n.outputs y\n.names a[1] y\n1 1\n.end\n";
    let aiger = "aag 2 2 0 1 0\n2\n4\n2\ni0 a[1]\ni1 a[0]\no0 y\n";
    let bench = "INPUT(a[1])\nINPUT(a[0])\nOUTPUT(y)\ny = BUFF(a[1])\n";
    let (least, most) = ([false, true, false, true], [false, false, true, true]);
    for text in [blif, aiger, bench] {
        let circuit = read(text).unwrap();
        assert!(
            circuit.check_numbers().unwrap_err().to_string().contains("the file lists `a` from its highest")
        );
        assert_eq!(table(&circuit), most);
    }
    for (text, rows) in [
        (format!("# Generated by Yosys 0.23\n\n{blif}"), least),
        (format!("{aiger}c\nGenerated by Yosys 0.23\n"), most),
        (blif.replace("a[1] a[0]", "a[0] a[1]"), most),
    ] {
        let circuit = read(text).unwrap();
        assert_eq!((circuit.check_numbers(), table(&circuit)), (Ok(()), rows.into()));
    }
    let downward_output = HALF_ADDERS[1].replace("o0 s[0]\no1 s[1]", "o0 s[1]\no1 s[0]");
    assert!(xors::recovered(&read(downward_output).unwrap()).unwrap().check_numbers().is_err());
}

#[test]
fn a_group_is_unread_if_no_path_leads_from_it_to_an_output() {
    // Chains of gates that are longer than what is unpacked at once.
    let chain = |stem: &str, input: &str| -> String {
        let gates = (1..5000).map(|gate| format!("{stem}{gate} = XOR({stem}{}, {input})\n", gate - 1));
        gates.chain([format!("{stem}0 = NOT({input})\n")]).collect()
    };
    let ports = "INPUT(clk)\nINPUT(dead)\nINPUT(a)\nINPUT(idle)\nINPUT(b)\nINPUT(c)\nOUTPUT(y)\nOUTPUT(c)\n";
    let circuit = read(format!("{ports}{}{}y = AND(p4999, b)", chain("p", "a"), chain("q", "dead"))).unwrap();
    assert_eq!(
        (circuit.unread_groups(), circuit.default_owners()),
        (vec![0, 1, 3], "0,0,0,1".parse().unwrap())
    );
    // ABY's file says that the server has nothing.
    let of_client = read("S\nC 0 1\nA 0 1 2\nO 2\n").unwrap();
    assert_eq!((of_client.unread_groups(), of_client.default_owners()), (vec![], "0,1".parse().unwrap()));
}

#[test]
fn two_slashes_start_a_comment() {
    let plain = "1 3\n2 1 1\n1 1\n\n2 1 0 1 2 AND";
    assert_eq!(read(format!("// where from\n{plain} // why\n")), read(plain));
}

#[test]
fn a_number_must_fit_its_port() {
    let text = HALF_ADDERS[3].replace(r#""bits": [2]"#, r#""signed": 1, "bits": [2, 6, 7]"#);
    let ports = read(text).unwrap().ports().inputs;
    let first = |text: &str| {
        values::assign(&[text, "b=0"], &ports, BitOrder::LsbFirst).ok().map(|bits| bits[0].to_text())
    };
    assert_eq!(
        ["a=-4", "a=3", "a=0x7", "0d5", "011"].map(first).map(Option::unwrap),
        ["001", "110", "111", "101", "011"]
    );
    assert_eq!(["a=-5", "a=4", "a=0x8", "c=1", "b=0", "a=one"].map(first), [const { None }; 6]);
}
