`define TWICE(value) ((value) << 1)
module top(input [2:0] a, input [7:0] b, output [7:0] stored, doubled, output [3:0] packed_table);
  reg [7:0] words [0:7];
  initial $readmemh("table.hex", words);
  localparam [31:0] DIGITS = 32'h31415926;
  assign stored = words[a] ^ b, packed_table = DIGITS[4 * a +: 4];
`ifdef SYNTHESIS
  assign doubled = `TWICE(b);
`endif
endmodule
