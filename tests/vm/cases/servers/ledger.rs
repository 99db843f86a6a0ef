// SPDX-License-Identifier: GPL-2.0
//! ledger unwrap|index: panics in a thread, with a fixed message or a formatted one.

#[inline(never)]
fn first_debt(entries: &[i32]) -> i32 {
    *entries.iter().find(|entry| **entry < 0).unwrap()
}

#[inline(never)]
fn entry_at(entries: &[i32], place: usize) -> i32 {
    entries[place]
}

fn main() {
    let way = std::env::args().nth(1).unwrap_or_default();
    let entries: Vec<i32> = (0..3).collect();
    let audit = std::thread::spawn(move || match way.as_str() {
        "unwrap" => first_debt(&entries) + 1,
        _ => entry_at(&entries, way.len()) + 1,
    });

    println!("{:?}", audit.join());
}
