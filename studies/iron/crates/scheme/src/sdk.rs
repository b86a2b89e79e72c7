//! Local attestation and sealing from Intel's trusted runtime, through `glue/local.c`.
//!
//! Each method is inline, so that only an image refers to the glue, and a program links without it.

use alloc::{vec, vec::Vec};

use crate::{Local, Measurement, ReportData};

/// `sizeof(sgx_report_t)` and `sizeof(sgx_sealed_data_t)`, which the glue checks.
const REPORT_BYTES: usize = 432;
const SEALING_BYTES: usize = 560;

unsafe extern "C" {
    safe fn local_measurement(measurement: &mut Measurement);
    safe fn local_report(target: &Measurement, data: &ReportData, report: &mut [u8; REPORT_BYTES]) -> bool;
    safe fn local_verify(
        report: &[u8; REPORT_BYTES],
        author: &mut Measurement,
        data: &mut ReportData,
    ) -> bool;
    fn local_seal(plain: *const u8, size: u32, sealed: *mut u8) -> bool;
    fn local_unseal(sealed: *const u8, size: u32, plain: *mut u8) -> bool;
}

/// The SDK's reports, and its sealing to MRENCLAVE.
pub struct Sdk;

impl Local for Sdk {
    #[inline]
    fn measurement() -> Measurement {
        let mut measurement = [0; 32];
        local_measurement(&mut measurement);
        measurement
    }

    #[inline]
    fn report(target: &Measurement, data: &ReportData) -> Option<Vec<u8>> {
        let mut report = [0; REPORT_BYTES];
        local_report(target, data, &mut report).then(|| report.to_vec())
    }

    #[inline]
    fn verify(report: &[u8]) -> Option<(Measurement, ReportData)> {
        let (mut author, mut data) = ([0; 32], [0; 64]);
        local_verify(report.try_into().ok()?, &mut author, &mut data).then_some((author, data))
    }

    #[inline]
    fn seal(plain: &[u8]) -> Option<Vec<u8>> {
        let (size, mut sealed) = (plain.len().try_into().ok()?, vec![0; SEALING_BYTES + plain.len()]);
        // SAFETY: `plain` has `size` bytes, and `sealed` has those that the glue writes for them.
        unsafe { local_seal(plain.as_ptr(), size, sealed.as_mut_ptr()) }.then_some(sealed)
    }

    #[inline]
    fn unseal(sealed: &[u8], size: usize) -> Option<Vec<u8>> {
        let mut plain = (sealed.len() == SEALING_BYTES + size).then(|| vec![0; size])?;
        // SAFETY: `plain` has `size` bytes, and `sealed` has those that the glue reads for them.
        unsafe { local_unseal(sealed.as_ptr(), size.try_into().ok()?, plain.as_mut_ptr()) }.then_some(plain)
    }
}
