"""Faults in the built-in engine that leave every output right between honest parties. Each must fail the Rust test that looks for it.

All are compiled into one copy of the sources, and a variable turns one on.
"""

# ruff: noqa: E501

import json
import os
import shutil
import subprocess

import pytest
from conftest import ROOT

pytestmark = pytest.mark.slow

FERRET, INSTANCE, GARBLING = "ot/ferret/mod.rs", "ot/ferret/instance.rs", "yao/garbling.rs"
HALVES, STREAM = "yao/three_halves/mod.rs", "yao/stream.rs"
RANDOM, SOURCE = "ot/random.rs", "ot/source.rs"
ROWS, CHECK, EXTENSION = "ot/ferret/stream.rs", "ot/ferret/check.rs", "ot/extension/mod.rs"
BUCKETS, CHECKS, ONLINE, SETUP = (f"authenticated/{name}.rs" for name in ("buckets", "checks", "online", "setup"))
MIXED, PRODUCTS, SUPPLY, TRIPLES = "mixed/mod.rs", "mixed/products.rs", "ot/supply.rs", "gmw/triples.rs"
PARTY, LEAKY = "authenticated/mod.rs", "authenticated/leaky.rs"
# The test, the file, the text around the fault with «the right expression» marked, and the wrong expression.
FAULTS = [
    ("ferret::tests::the_ends_differ", INSTANCE, "sum[word] ^ «words[word]»", "0"),
    ("each_output_adds", INSTANCE, "= («self.set.secret - 1», self.set.leaves());", "self.set.secret / 2 - 1"),
    ("each_tree_has_one", INSTANCE, "secret + «self.grown * depth»..]", "self.grown"),
    ("each_tree_has_one", INSTANCE, "row[leaf] ^= «number(1)»)", "ZERO"),
    ("no_tree_shares", INSTANCE, "code: Prg::new(«code»)", "ZERO"),
    ("no_tree_shares", ROWS, "instance.grow(«self.secret.block()», delta", "Block::splat(6)"),
    ("nor_is_one_after", ROWS, "self.start(set, «base»);", "spare.clone().unwrap()"),
    ("no_ot_is_handed_out", ROWS, "«self.next_row(channel, row, false)»)?;", "self.next_row(channel, row, false).map(|()| row[1] = row[0])"),
    ("each_connection_has_its", ROWS, "(«Prg::fresh()?», seeds", "Prg::new(ZERO)"),
    ("each_connection_has_its", EXTENSION, "let mut prg = «Prg::fresh()?»;", "Prg::new(ZERO)"),
    ("a_first_evaluation_takes", FERRET, "(«is_small» && !self.repeats", "false"),
    ("a_sender_whose_trees", CHECK, "check(«answer == self.answer(ZERO, ZERO)»,", "true"),
    ("altered_trees_abort", FERRET, "if «MALICIOUS» { self.check", "false"),
    ("the_question_of_the_check", CHECK, "u128::from(«low_bit(ot)»)", "false"),
    ("a_challenge_depends", "ot/challenge/mod.rs", "[«self.0», digest(message)]", "[Block::splat(0); 2]"),
    ("a_challenge_covers", EXTENSION, "Transcript::new(«promise»)", "[ZERO; 2]"),
    ("a_challenge_covers", EXTENSION, "«self.transcript.challenge(&self.message)»", "self.transcript.challenge(&self.message[..1])"),
    ("a_challenge_covers", EXTENSION, "end, «MALICIOUS», meanwhile", "false"),
    ("altered_seeds_abort", "ot/extension/trees.rs", "check(«digest(tags.as_flattened()) == *promised»,", "true"),
    ("altered_choices_abort", EXTENSION, "check(«digest(&rows) == proof[1..]»,", "true"),
    ("a_receiver_whose_rows", EXTENSION, "*sum ^= «hash(challenge, row)»;", "ZERO"),
    ("a_challenge_covers", EXTENSION, "self.choose(channel, prg, 1, «true»)", "false"),
    ("altered_triples_abort", CHECKS, "check(«promised == commitment(own.party.peer(), &values, theirs)»)", "true"),
    ("altered_triples_abort", LEAKY, "tally.add(«&rows[..sums.len()]»)", "&rows[..0]"),
    ("altered_openings_abort", BUCKETS, '«self.tally.verify(&self.promised)»', "Ok(())"),
    ("altered_gates_abort", ONLINE, '«errors.verify(&channel.receive_blocks(2)?)»?', "channel.receive_blocks(2).map(drop)"),
    ("an_evaluator_that_names", ONLINE, '«labels.verify(&channel.receive_blocks(2)?)»?', "channel.receive_blocks(2).map(drop)"),
    ("one_altered_bit_never", ONLINE, '«tally.verify(&channel.receive_blocks(2)?)»?', "channel.receive_blocks(2).map(drop)"),
    ("a_garbler_cannot_choose", ONLINE, "*label = «*label & !number(1) | number(bit.into())»", "*label"),
    ("altered_masks_abort", PARTY, "self.aborted = «true»", "false"),
    ("whether_a_spoilt_row", SETUP, ".map(|index| «shares.get(index)»)", "Share::default()"),
    ("whether_a_spoilt_row", SETUP, "|and: usize| «leaky.shares.get(and)»;", "Share::default()"),
    ("no_label_mask_or", SETUP, "|count| «own.prg.blocks(count)»", "crate::cipher::Prg::new(ZERO).blocks(count)"),
    ("no_label_mask_or", PARTY, "Hash::new(«self.hash_keys[party as usize].block()»)", "number(0)"),
    ("each_layer_is_turned", CHECKS, "Ok(«coin ^ theirs»)", "if own.party == Party::Zero { coin } else { theirs }"),
    ("each_layer_is_turned", BUCKETS, "first + «self.turns[layer]»", "self.turns[0]"),
    ("every_chunk_has_buckets", BUCKETS, "else { «ands.max(least)» }", "ands"),
    ("a_peer_that_sends_every", "ot/base.rs", "check(«own != Some(announced)»,", "true"),
    ("a_peer_that_only_sends", "channel.rs", "check(«self.inbox.len() <= self.most»,", "true"),
    ("each_connection_has_a_delta", PARTY, "((«prg.block()» & !number(3))", "number(8)"),
    ("each_half_gate_has", "authenticated/gates.rs", "apply::<2>(hashes, «self.next_tweak»)", "0"),
    ("so_has_each_of_a_leaky", LEAKY, "as_flattened_mut(), «sent as u64»)", "0"),
    ("so_has_each_of_a_leaky", LEAKY, "«[own.party, own.party.peer()]».map", "[own.party.peer(), own.party]"),
    ("a_spoilt_triple_passes", LEAKY, "*row = «sum ^ (delta & mask(byte >> bit & 1 == 1))»;", "ZERO"),
    ("a_commitment_cannot", CHECKS, "number(«party as u64»)", "0"),
    ("a_commitment_cannot", CHECKS, "promised = «channel.receive_blocks(2)»?", "channel.send_blocks(&[coin]).and_then(|()| channel.receive_blocks(2))"),
    ("no_digest_stands", CHECKS, "5 + «party as u8»", "0"),
    ("nor_is_a_label_or_tweak", "yao/mod.rs", "End::Sender(«O::draw_delta()?» |", "number(6)"),
    ("each_connection_has_its", SOURCE, "Ok(«Prg::fresh()?.block()»)", "Block::splat(6)"),
    ("each_random_ot_has", RANDOM, "self.made += «count as u64»;", "0"),
    ("each_random_ot_has", RANDOM, "as_flattened_mut(), first_tweak + «first as u64»)", "0"),
    ("each_random_ot_has", RANDOM, "let key = «Prg::fresh()?.block()»;", "ZERO"),
    ("what_the_evaluator_sees", HALVES, "«u64::from(die & 3)»", "0"),
    ("each_gate_has_a_die", HALVES, "let (a, b, die) = (uncoloured(a), uncoloured(b), u64::from(«die» & 3));", "dice[0].to_array()[0] as u8"),
    ("no_two_hashes_share", HALVES, "Self::new(«self.keys.block()», Prg::new(", "ZERO"),
    ("no_two_hashes_share", HALVES, "self.current ^ «self.basis[65]»]", "ZERO"),
    ("the_dice_are_new", HALVES, "Prg::new(«self.dice.block()»))", "ZERO"),
    ("no_label_delta_or_tweak", GARBLING, "|| «self.prg.block()» | number(1)", "number(2)"),
    ("no_label_delta_or_tweak", GARBLING, "gates.split_off(«schedule.batch * schedule.ands»,", "0"),
    ("no_label_delta_or_tweak", STREAM, "[«active.blocks(group.len() * schedule.inputs[0].len())», Vec::new()]", "Prg::new(seed).blocks(group.len() * schedule.inputs[0].len())"),
    ("a_stream_does_not_hold", STREAM, "cast_slice(&[«seed»]).to_vec()", "delta"),
    ("a_streams_evaluator_asks", STREAM, ".max(128) < «AHEAD_OTS» &&", "usize::MAX"),
    ("a_supply_hands_out", SUPPLY, "copy_within(«self.next..self.end», 0)", "0..0"),
    ("each_block_of_a_long", SUPPLY, "self.made += «(count * width) as u64»;", "count as u64"),
    ("each_block_of_a_long", SUPPLY, "«hash.apply::<2>(pads, first_tweak)»;", "()"),
    ("every_bit_of_a_products", PRODUCTS, "random & «low_mask(cross.bits(side) as usize)»", "low_mask(cross.bits(side) as usize) >> 1"),
    ("every_bit_of_a_products", PRODUCTS, "u64::from(«low_bit(ot)») << bit", "low_bit(ot) && bit != 9"),
    ("every_bit_of_a_products", PRODUCTS, "sum.wrapping_sub(«zero << bit»)", "zero << bit & !4"),
    ("on_equal_inputs_no", PRODUCTS, "«prg.fill(random)»;", "Prg::new(Block::default()).fill(random)"),
    ("on_equal_inputs_no", "mixed/dealer.rs", "prg: «Prg::fresh()?»,", "Prg::new(Default::default())"),
    ("on_equal_inputs_no", "mixed/vectors.rs", "masks[and * row + word] = «plane»", "words[0]"),
    ("on_equal_inputs_no", "mixed/vectors.rs", "u64::from(«low_bit(ot)»)", "false"),
    ("on_equal_inputs_no", "mixed/exchange.rs", "lane) ^ «low_bit(ot)»", "false"),
    ("on_equal_inputs_no", TRIPLES, "self.used += «count»;", "0"),
    ("on_equal_inputs_no", TRIPLES, "own.drain(..«self.used / 64»)", "0"),
    ("on_equal_inputs_no", MIXED, "(shares.job, «self.dealer.prg.block()»)", "Block::default()"),
    ("on_equal_inputs_no", HALVES, "let zero = zeros[step.a as usize] ^ «tweak»;", "ZERO"),
    ("each_evaluation_garbles", MIXED, "«self.gates.split_off(0, 0)»", "ThreeHalves::start(Block::default())?"),
    ("each_evaluation_garbles", MIXED, "(Vec::new(), «Prg::fresh()?.block()»)", "Block::default()"),
    ("only_a_receiver_is_sent", "mixed/outputs.rs", "if «job.receivers.include(party.peer())» {", "true"),
]  # fmt: skip


def planted(text, faults):
    """Later marks go first, so that each is found in the text as it was written."""
    places = []
    for number, marked, wrong in faults:
        before, right, after = marked.replace("»", "«").split("«")
        assert text.count(before + right + after) == 1, marked
        start = text.index(before + right + after) + len(before)
        chosen = f'std::env::var("FAULT").is_ok_and(|fault| fault == "{number}")'
        once = f"{{ static ON: std::sync::OnceLock<bool> = std::sync::OnceLock::new(); *ON.get_or_init(|| {chosen}) }}"
        places += [(start, f"(if {once} {{ {wrong} }} else {{ "), (start + len(right), " })")]
    for place, words in sorted(places, reverse=True):
        text = text[:place] + words + text[place:]
    return text


@pytest.fixture(scope="module")
def rust_test(tmp_path_factory):
    copy = tmp_path_factory.mktemp("planted")
    for name in ("benchmarks", "circuitgen", "common", "engine", "fuzz", "netem", "sgx2pc"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("target"))
    for name in ("Cargo.toml", "Cargo.lock"):
        shutil.copy(ROOT / name, copy)
    for name in {fault[1] for fault in FAULTS}:
        path = copy / "engine/src" / name
        own = [(number, *fault[2:]) for number, fault in enumerate(FAULTS) if fault[1] == name]
        path.write_text(planted(path.read_text(), own))
    cargo = [
        "cargo",
        "test",
        "--locked",
        "--no-run",
        "--lib",
        "-pbench2pc-builtin",
        "--message-format=json-render-diagnostics",
    ]
    built = subprocess.check_output([*cargo, f"--target-dir={ROOT / 'target/planted'}"], cwd=copy, text=True)
    (program,) = filter(None, (json.loads(line).get("executable") for line in built.splitlines()))
    return lambda name, fault: (
        subprocess.run(
            [program, name], env=os.environ | {"FAULT": str(fault)}, capture_output=True, text=True, timeout=120
        ).stdout
    )


def test_the_copy_passes_without_a_fault(rust_test):
    assert "test result: ok" in rust_test("tests::", "none")


@pytest.mark.parametrize("number", range(len(FAULTS)), ids=[fault[0] for fault in FAULTS])
def test_a_planted_fault_fails_its_test(rust_test, number):
    assert "0 passed; 1 failed" in rust_test(FAULTS[number][0], number)
