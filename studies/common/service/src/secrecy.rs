//! Tells the constant-time check what is secret.
//!
//! The marks are Valgrind's client requests: instructions that do nothing on a processor. So they stay in the signed
//! enclave, and the code that is checked is the code that runs.

/// `VG_USERREQ__MAKE_MEM_UNDEFINED` and `VG_USERREQ__MAKE_MEM_DEFINED` in memcheck.h.
const UNDEFINED: usize = 0x4d43_0001;
const DEFINED: usize = 0x4d43_0002;

/// From now on, no branch, address or reply may depend on these values.
pub fn conceal<T: Copy>(values: &mut [T]) {
    request(UNDEFINED, values);
}

/// Declares that the host may learn these values. Each call is a claim that the study's page must justify.
pub fn publish<T: Copy>(values: &mut [T]) {
    request(DEFINED, values);
}

/// [`publish`] for one value.
pub fn published<T: Copy>(value: T) -> T {
    let mut values = [value];
    publish(&mut values);
    values[0]
}

#[cfg(target_arch = "x86_64")]
fn request<T>(code: usize, values: &mut [T]) {
    let arguments = [code, values.as_mut_ptr().expose_provenance(), size_of_val(values), 0, 0, 0];
    // SAFETY: the rotations add up to two whole turns, and the exchange is with itself, so only the flags change.
    unsafe {
        core::arch::asm!(
            "rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51", "xchg rbx, rbx",
            in("rax") arguments.as_ptr(),
            inout("rdx") 0usize => _,
            options(nostack),
        );
    }
}

/// SGX is for x86-64, and so is the check.
#[cfg(not(target_arch = "x86_64"))]
fn request<T>(_code: usize, _values: &mut [T]) {}
