//! The capture reader: where `go` falls moves bytes between the two phases, and changes no total.

use std::time::Duration;

use bench2pc_netem::count::count;
use etherparse::PacketBuilder;
use pcap_file::pcap::{PcapPacket, PcapWriter};

pub fn check(bytes: &[u8]) -> bool {
    let totals = |one_time_frames| {
        let flows = count(bytes, one_time_frames).ok()?.flows.into_iter();
        Some(
            flows
                .map(|(ends, flow)| (ends, flow.one_time_payload_bytes + flow.payload_bytes))
                .collect::<Vec<_>>(),
        )
    };
    let all_after = totals(0);
    assert_eq!(all_after, totals(2));
    all_after.is_some_and(|flows| !flows.is_empty())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut writer = PcapWriter::new(Vec::new()).expect("a vector takes any bytes");
    for (source, sequence, payload) in
        [(1, u32::MAX - 50, 0), (2, 7, 0), (1, u32::MAX - 49, 3000), (2, 8, 10), (2, 8, 20)]
    {
        let headers = PacketBuilder::ethernet2([0; 6], [0; 6])
            .ipv4([source; 4], [3 - source; 4], 64)
            .tcp(1, 1, sequence, 0);
        let mut frame = Vec::new();
        if payload == 0 { headers.syn() } else { headers }
            .write(&mut frame, &vec![0; payload])
            .expect("it fits a frame");
        let packet = PcapPacket::new(Duration::ZERO, frame.len() as u32, &frame[..54])
            .expect("it is the frame's start");
        writer.write_packet(&packet).expect("a vector takes any bytes");
    }
    vec![writer.into_inner()]
}
