//! The enclave's decryption and encryption, against `fhe`'s.

use bench2pc_teefhe::{
    bridge::{Scheme, key_bytes},
    plan,
    workload::Workload,
};
use fhe::bfv::{Ciphertext, Encoding, Plaintext};
use fhe_math::rq::{Poly, Representation, traits::TryConvertFrom};
use fhe_traits::{FheDecoder, FheDecrypter, FheEncoder, FheEncrypter, Serialize};
use rand::{Rng, SeedableRng, rngs::StdRng};

use crate::rig::{keyed, noise_bits, scheme};

fn both_directions(scheme: &Scheme) {
    let (ring, t) = (scheme.parameters.ring, scheme.parameters.plaintext);
    let ((user, key), mut random) = (keyed(scheme, 1), StdRng::seed_from_u64(2));
    let mut drawn: Vec<_> = (0..ring).map(|_| random.random_range(0..t)).collect();
    drawn[..5].copy_from_slice(&[0, 1, t / 2, t / 2 + 1, t - 1]);
    for message in [drawn, vec![0; ring], vec![t - 1; ring]] {
        let plaintext = Plaintext::try_encode(&message, Encoding::poly(), &scheme.bfv).unwrap();
        let theirs: Ciphertext = user.key.try_encrypt(&plaintext, &mut random).unwrap();
        assert_eq!(key.decrypt(&scheme.export(&theirs).unwrap()).unwrap(), message);

        let ours = scheme.import(&key.encrypt(message.clone(), &random.random()).unwrap()).unwrap();
        let decrypted = user.key.try_decrypt(&ours).unwrap();
        assert_eq!(Vec::<u64>::try_decode(&decrypted, Encoding::poly()).unwrap(), message);
        assert!((4.0..=5.0).contains(&noise_bits(&user, &ours)));
    }
}

#[test]
fn each_decrypts_what_the_other_encrypts() {
    let widest = plan::with_refresh(Workload::LogisticRegression { iterations: 4 }, None).unwrap();
    [scheme(2048), scheme(4096), Scheme::new(widest.parameters).unwrap()].iter().for_each(both_directions);
}

#[test]
#[ignore = "fhe's tables for these rings take gigabytes"]
fn so_they_do_in_the_largest_rings() {
    [16384, 32768].into_iter().for_each(|ring| both_directions(&scheme(ring)));
}

#[test]
fn both_round_a_uniform_phase_alike() {
    let scheme = scheme(4096);
    let ((user, key), mut random) = (keyed(&scheme, 3), StdRng::seed_from_u64(4));
    let context = scheme.bfv.context_at_level(0).unwrap();
    let polynomials = [(); 2].map(|()| Poly::random(context, Representation::Ntt, &mut random));
    let ciphertext = Ciphertext::new(polynomials.into(), &scheme.bfv).unwrap();
    let theirs = Vec::<u64>::try_decode(&user.key.try_decrypt(&ciphertext).unwrap(), Encoding::poly());
    assert_eq!(key.decrypt(&scheme.export(&ciphertext).unwrap()).unwrap(), theirs.unwrap());
}

#[test]
fn keys_errors_and_masks_have_the_distributions_that_security_rests_on() {
    let scheme = scheme(4096);
    let (user, key) = keyed(&scheme, 5);
    let secret: Vec<_> = key_bytes(&user.key).iter().map(|&byte| i64::from(byte as i8)).collect();
    let context = scheme.bfv.context_at_level(0).unwrap();
    let mut s = Poly::try_convert_from(&secret[..], context, false, Representation::PowerBasis).unwrap();
    s.change_representation(Representation::Ntt);
    let q = scheme.parameters.primes[0].q as i64;
    let zero = |entropy| scheme.import(&key.encrypt(vec![0; 4096], &entropy).unwrap()).unwrap();
    let errors = |zero: &Ciphertext| {
        let mut phase = &zero[0] + &(&zero[1] * &s);
        phase.change_representation(Representation::PowerBasis);
        phase.coefficients().row(0).iter().map(|&x| (x as i64 + q / 2) % q - q / 2).collect::<Vec<_>>()
    };
    let [first, other_mask, other_errors] =
        [[1, 2], [3, 2], [1, 3]].map(|seeds| zero(seeds.map(|each| [each; 32])));

    for small in [&secret, &errors(&first)] {
        let moment = |power| small.iter().map(|x| x.pow(power)).sum::<i64>() as f64 / 4096.0;
        assert!(moment(1).abs() < 0.2 && (moment(2) - 10.0).abs() < 0.8);
    }
    for (prime, row) in scheme.parameters.primes.iter().zip(first[1].coefficients().rows()) {
        let mean = row.iter().map(|&x| x as f64 / prime.q as f64).sum::<f64>() / 4096.0;
        assert!((mean - 0.5).abs() < 0.02);
    }
    // The published seed decides the mask, and has no part in the errors.
    assert!(first[1] != other_mask[1] && errors(&first) == errors(&other_mask));
    assert!(first[1] == other_errors[1] && errors(&first) != errors(&other_errors));
}

#[test]
fn a_ciphertext_of_another_shape_is_refused() {
    let scheme = scheme(2048);
    let good = keyed(&scheme, 6).0.encrypt(&[3]).unwrap();
    let (mut untransformed, cause) =
        (&good + &good, |bytes: &[u8]| scheme.read(bytes).unwrap_err().to_string());
    untransformed[0].change_representation(Representation::PowerBasis);
    assert!(scheme.read(&good.to_bytes()).unwrap()[..] == good[..]);
    assert!(cause(&(&good * &good).to_bytes()).contains("3 polynomials"));
    assert!(cause(&untransformed.to_bytes()).contains("not in the form"));
    assert!(cause(&good.to_bytes()[..99]).contains("malformed"));
}
