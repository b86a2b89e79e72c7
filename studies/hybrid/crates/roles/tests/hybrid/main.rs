//! Both parties and the enclave in one process, over loopback.

mod boundary;
mod oracle;
mod rig;
mod rounds;
mod workloads;
