//! The canonical form of a program, its checks, and the sorting network.

use word_form::{Binary, MAX_ELEMENTS, Op, Program, ProgramError, Step, Type, View, sorting_network};

fn view(step: u32, offset: u32, strides: &[i32]) -> View {
    View { step, offset, strides: strides.into() }
}

fn after_two_inputs(dtype: Type, shape: &[u32], op: Op) -> Result<Program, ProgramError> {
    let input = Step { dtype: Type::Uint8, shape: vec![3], op: Op::Input };
    Program::new(vec![input.clone(), input, Step { dtype, shape: shape.into(), op }], vec![2])
}

#[test]
fn the_encoding_of_version_1_stays_as_it_is() {
    let program = after_two_inputs(Type::Uint8, &[3], Op::Dot(view(0, 0, &[1]), view(1, 2, &[-1]))).unwrap();
    let steps = [&[1, 1, 3, 0][..], &[1, 1, 3, 0], &[1, 1, 3, 6, 0, 0, 1, 2, 1, 2, 1, 1]].concat();
    let bytes = [&b"B2PW\x01\x03"[..], &steps, &[1, 2]].concat();
    assert_eq!(program.encode(), bytes);
    assert_eq!(Program::decode(&bytes), Ok(program));

    let overlong = [&bytes[..bytes.len() - 1], &[0x82, 0]].concat();
    for other in [overlong, [&bytes[..], &[0]].concat(), bytes[..bytes.len() - 1].into()] {
        assert_eq!(Program::decode(&other), Err(ProgramError::NotCanonical));
    }
}

#[test]
fn a_step_that_breaks_a_rule_is_refused() {
    let whole = |step| view(step, 0, &[1]);
    let broken = [
        (Type::Uint8, vec![3], Op::Cast(view(0, 1, &[1]))),
        (Type::Uint8, vec![3], Op::Cast(view(0, 1, &[-1]))),
        (Type::Uint8, vec![3], Op::Cast(view(0, 0, &[]))),
        (Type::Uint8, vec![3], Op::Cast(whole(2))),
        (Type::Uint8, vec![0], Op::Cast(whole(0))),
        (Type::Uint16, vec![3], Op::Binary(Binary::Add, whole(0), whole(1))),
        (Type::Uint8, vec![3], Op::Binary(Binary::Less, whole(0), whole(1))),
        (Type::Uint8, vec![3], Op::Select(whole(0), whole(0), whole(1))),
        (Type::Uint16, vec![3], Op::Sum(whole(0))),
        (Type::Uint8, vec![], Op::Sort(view(0, 0, &[]))),
        (Type::Bool, vec![1], Op::Constant(vec![2])),
        (Type::Uint8, vec![2], Op::Constant(vec![1])),
        (Type::Uint8, vec![1], Op::Take(0, whole(0), vec![3])),
        (Type::Uint8, vec![1], Op::Take(1, whole(0), vec![0])),
        (Type::Uint8, vec![5], Op::Join(0, vec![(1, whole(0)), (4, whole(1))])),
        (Type::Uint8, vec![5], Op::Join(0, vec![(3, whole(0)), (3, whole(1))])),
    ];
    for (dtype, shape, op) in broken {
        let found = after_two_inputs(dtype, &shape, op.clone());
        assert!(matches!(found, Err(ProgramError::Step(2, _))), "{op:?} gave {found:?}");
    }
    let large = after_two_inputs(Type::Uint8, &[u32::MAX; 3], Op::Cast(view(0, 0, &[0; 3])));
    assert!(matches!(large, Err(ProgramError::TooLarge { most: MAX_ELEMENTS, .. })));
}

#[test]
fn a_view_lists_its_places_in_c_order() {
    assert!(view(0, 2, &[-1, 0, 3]).places(&[2, 2, 2]).eq([2, 5, 2, 5, 1, 4, 1, 4]));
    assert!(view(0, 7, &[]).places(&[]).eq([7]));
}

/// A network that sorts every input of zeros and ones sorts everything.
#[test]
fn the_network_sorts_all_bit_strings() {
    for length in 1..=13 {
        for bits in 0..1_u32 << length {
            let mut own: Vec<_> = (0..length).map(|bit| bits >> bit & 1).collect();
            for layer in sorting_network(length) {
                for low in layer.runs().flatten() {
                    if own[low] > own[low + layer.distance] {
                        own.swap(low, low + layer.distance);
                    }
                }
            }
            assert!(own.is_sorted(), "{length} {bits}");
        }
    }
}
