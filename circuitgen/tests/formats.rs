//! Reading and writing circuit files.

use std::path::Path;

use circuitgen::{
    Bits, Circuit,
    formats::{self, Format, ReadError},
    generate,
};

fn read(text: &str) -> Result<Circuit, ReadError> {
    formats::read(text.as_bytes(), Path::new("c.txt"))
}

fn eval(text: &str, inputs: &[&str]) -> String {
    let inputs: Vec<Bits> = inputs.iter().map(|bits| bits.parse().unwrap()).collect();
    read(text).unwrap().evaluate(&inputs).unwrap().to_text()
}

const ABY: &str = "#Inputs\nS 0 1\nC 7\n0 -2\n1 -3\nA 0 1 2\nX\t2\t-3\t3\nV 0 7 4\nI 4 5\nM 0 1 7 6\nDFFs:\nO 2 3\nO 4 5 6 -2\n";
const FASHION: &str =
    "5 10\n2 2 2\n2 2 3\n\n4 2 0 1 2 3 5 6 MAND\n1 1 1 7 EQ\n1 1 0 4 INV\n1 1 4 8 EQW\n2 1 5 6 9 XOR\n";

/// A tab keeps a line from the fast path, so both readers see the same faults in the same places.
#[test]
fn plain_lines_read_as_any_others_do() {
    let circuit = generate::random(generate::Kind::Mixed, 60, None, 1).unwrap();
    for (format, end) in
        [Format::Aby, Format::BristolFashion].into_iter().flat_map(|f| [(f, "\n"), (f, "\r\n")])
    {
        let mut text = vec![];
        formats::write(&circuit, format, &mut text).unwrap();
        let text = String::from_utf8(text).unwrap().replace('\n', end);
        assert_eq!(read(&text).unwrap(), circuit);
        for place in 0..text.len() {
            let new = ["", "9", "\n", "\r", "-", "123456789", "X", "#", "0"][place % 9];
            let changed = [&text[..place], new, &text[place + 1..]].concat();
            let [fast, general] = [changed.clone(), changed.replace(' ', "\t")]
                .map(|text| read(&text).map_err(|error| error.to_string().replace("\\t", " ")));
            assert_eq!(fast, general, "{changed}");
        }
    }
}

#[test]
fn aby_gates() {
    assert_eq!(eval(ABY, &["11", "0"]), "101010");
    assert_eq!(eval(ABY, &["01", "0"]), "010100");
    assert_eq!(eval(ABY, &["01", "1"]), "011010");
}

#[test]
fn aby_outputs_see_a_wire_as_it_is_at_their_line() {
    assert_eq!(eval("S 0\nO 0\nI 0 0\nO 0", &["1"]), "10");
}

#[test]
fn aby_groups_are_in_file_order_wherever_they_are_declared() {
    assert_eq!(eval("C 5 6\nI 5 7\nS 1\nO 7 6 1", &["00", "1"]), "101");
    assert_eq!(eval("0 8\n1 9\nS 0\nS 1\nO 1 0 8 9", &["10"]), "0101");
    for (text, groups) in [("S\nC 0\nO 0", &[0, 1][..]), ("C 0\nO 0", &[0, 1]), ("S 0\nC\nO 0", &[1])] {
        assert_eq!(read(text).unwrap().shape().input_groups, groups);
    }
}

#[test]
fn sparse_ids_are_read() {
    assert_eq!(eval("S 999999999999999\nI 999999999999999 -77777777777\nO -77777777777", &["0"]), "1");
    assert_eq!(eval("1 999999999\n1 1\n1 1\n1 1 0 999999998 INV", &["0"]), "1");
}

#[test]
fn fashion_gates() {
    assert_eq!(eval(FASHION, &["10", "11"]), "10101");
    assert_eq!(eval(FASHION, &["01", "11"]), "01111");
    assert_eq!(eval("1 3\n1 1 1\n2 1 0 1 2 or", &["0", "1"]), "1");
}

#[test]
fn bristol_headers() {
    for (header, groups) in [
        ("1 5\n2 2 1", &[2, 2][..]),
        ("1 5\n2 2 2\n1 1", &[2, 2]),
        ("1 5\n4 0 1", &[4]),
        ("1 5\n1 3 1", &[1, 3]),
        ("1 5\n1 4 1", &[4]),
        ("1 5\n3 1 1 2 1", &[1, 1, 2]),
    ] {
        let circuit = read(&format!("{header}\n2 1 0 3 4 AND")).unwrap();
        assert_eq!(circuit.shape().input_groups, groups, "{header}");
    }
}

#[test]
fn the_way_a_file_was_saved_does_not_change_its_hash() {
    for clean in [ABY, FASHION] {
        for saved in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replace('\n', " \n\n  "),
            clean.replace('\n', " # note\n"),
            clean.replace(' ', "\t"),
            format!("\u{feff}{clean}"),
            format!("# about\n{}", clean.trim_end()),
        ] {
            assert_eq!(read(&saved).unwrap().hash(), read(clean).unwrap().hash(), "{saved:?}");
        }
    }
}

#[test]
fn bristol_gate_names_may_be_in_any_case() {
    let circuit = generate::random(generate::Kind::Mixed, 200, None, 1).unwrap();
    let mut text = vec![];
    formats::write(&circuit, Format::BristolFashion, &mut text).unwrap();
    for text in [FASHION, std::str::from_utf8(&text).unwrap()] {
        for other in [text.to_lowercase(), text.replace("ND", "nd"), text.replace('X', "x")] {
            assert_eq!(read(&other).unwrap(), read(text).unwrap());
        }
    }
}

#[test]
fn long_lines_among_the_first_keep_their_content_and_number() {
    let ids: String = (0..20_000).map(|id| format!(" {id}")).collect();
    for (before, end) in [("", "\n"), ("\u{feff}", "\r\n"), ("0 -2\r\n", "\r"), ("0 -2\n1 -3\n", "\n")] {
        let text = format!("{before}S{ids}{end}O 19999{end}");
        assert_eq!(read(&text).unwrap().shape().input_groups, [20_000]);
        assert_eq!(
            read(&format!("{text}O 20000")).unwrap_err().line,
            Some(3 + before.matches('\n').count() as u64)
        );
    }
    assert_eq!(read(&format!("S{ids}\nO{ids}")).unwrap().shape().outputs, 20_000);
}

#[test]
fn faults_name_their_line_and_cause() {
    for (text, line, cause) in [
        ("", 1, "no circuit"),
        ("S 0\nA 0 9 1\nO 1", 2, "wire 9 is undefined"),
        ("S 0\nA 0 2 1\nA 0 1 2\nO 1", 2, "cycle"),
        ("S 0\n\nA 0 0\nO 1", 3, "takes 3 wire ids, found 2"),
        ("S 0\r\n\r\nI 0 1\rI 9 2\r\nO 1", 4, "wire 9 is undefined"),
        ("S 0\nA 0 x 1\nO 1", 2, "found `x`"),
        ("S 0\nZ 0 0 1\nO 0", 2, "unknown gate `Z`"),
        ("S 0\nAND 0 0 1\nO 0", 2, "needs a space"),
        ("S 0\nO 0\n\u{feff}O 0", 3, "starts with a field with `\\u{feff}` in it"),
        ("S 0\nA 0,0 0 1\nO 1", 2, "found a field with `,` in it"),
        ("S 0\n1x 5\nO 0", 2, "expected a constant"),
        ("S 0\nC 0\nO 0", 2, "input twice"),
        ("S 0\nI 0 1\n", 2, "without outputs"),
        ("S 0\nI 0 99999999999999999999\nO 0", 2, "at most 18 digits"),
        ("S 0\n\0", 2, "NUL byte"),
        ("1 1000000000000\n1 1 1\n2 1 0 1 2 AND", 1, "past the limit"),
        ("2 4\n", 1, "within the header"),
        ("2 4\n3 1 1\n1 1\n", 2, "lists 2 groups but announces another number"),
        ("2 4\n8 8 1\n2 1 0 1 2 AND", 2, "do not fit"),
        ("2 4\n1 1 1\n2 1 0 1 2 AND", 3, "ends after 1"),
        ("2 4\n1 1 1\n2 1 0 1 2 AND\n2 1 0", 4, "cut short"),
        ("1 4\n1 1 1\n2 1 0 1 2 AND\n1 1 2 3 INV", 4, "more follow"),
        ("1 3\n1 1 1\n2 1 0 1 2 NAND", 3, "unknown gate `NAND`"),
        ("1 3\n1 1 1\n1 1 0 2 AND", 3, "2 1 a b out"),
        ("1 3\n1 1 1\n2 1 0 7 2 AND", 3, "wire 7 is out of range"),
        ("1 3\n1 1 1\n2 1 0 1 1 AND", 3, "is an input"),
        ("2 4\n1 1 1\n2 1 0 1 3 AND\n2 1 0 1 3 XOR", 4, "defined twice"),
        ("1 4\n1 1 1\n2 1 0 1 2 AND", 3, "output wire 3 is undefined"),
        ("1 4\n2 1 1\n1 1\n4 2 0 2 1 1 2 3 MAND", 4, "wire 2 is undefined"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.line == Some(line) && error.cause.contains(cause), "{text:?} gave {error}");
    }
}

#[test]
fn written_files_compute_the_same_function_at_the_same_cost() {
    for seed in 0..300 {
        let circuit = generate::awkward(seed);
        for format in [Format::Aby, Format::BristolFashion] {
            let mut text = Vec::new();
            formats::write(&circuit, format, &mut text).unwrap();
            let copy = read(std::str::from_utf8(&text).unwrap()).unwrap();
            assert_eq!(copy.stats().and_gates, circuit.stats().and_gates);
            for pattern in [0u32, 0x7fff, 0x2b6d, 0x5192] {
                let run = |circuit: &Circuit| {
                    let mut bits = (0..).map(|index| pattern >> index & 1 == 1);
                    let groups = circuit.shape().input_groups.iter().filter(|&&size| size > 0);
                    let inputs: Vec<Bits> =
                        groups.map(|&size| Bits::from_fn(size as usize, |_| bits.next().unwrap())).collect();
                    circuit.evaluate(&inputs).unwrap()
                };
                assert_eq!(run(&copy), run(&circuit), "seed {seed}, {format:?}");
            }
        }
    }
}

#[test]
fn a_file_larger_than_the_read_buffer_keeps_its_hash_in_both_formats() {
    let circuit = generate::random(generate::Kind::Mixed, 50_000, Some(20_000), 1).unwrap();
    for format in [Format::Aby, Format::BristolFashion] {
        let mut text = Vec::new();
        formats::write(&circuit, format, &mut text).unwrap();
        assert_eq!(formats::read(&text[..], Path::new("c")).unwrap().hash(), circuit.hash());
    }
}
