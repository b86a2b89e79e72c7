//! Reads a list without ending the process when memory runs out, which in an enclave would end its host.

use alloc::vec::Vec;
use core::{fmt, marker::PhantomData};

use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

struct List<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
        let mut list = Vec::new();
        list.try_reserve_exact(items.size_hint().unwrap_or(0)).map_err(A::Error::custom)?;
        while let Some(item) = items.next_element()? {
            list.try_reserve(1).map_err(A::Error::custom)?;
            list.push(item);
        }
        Ok(list)
    }
}

pub fn vec<'de, D: Deserializer<'de>, T: Deserialize<'de>>(source: D) -> Result<Vec<T>, D::Error> {
    source.deserialize_seq(List(PhantomData))
}
