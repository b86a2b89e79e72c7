package shapes;
  typedef enum logic [1:0] {PASS, SWAP, ADD} mode;
  typedef struct packed {logic signed [2:0] high; logic [4:0] low;} pair;
endpackage
module top(input logic [7:0] a, input logic [1:0] m, output logic [7:0] y, counted, picked, output logic [1:0][3:0] halves,
           output logic [3:0] flags);
  import shapes::*;
  pair p;
  logic [3:0][1:0] quarters;
  int total;
  bit [1:0] two_states;
  assign p = a, quarters = a, two_states = a[{m, m}+:2];
  assign picked = {two_states, quarters[m]}, halves = {a[3:0], a[7:4]};
  assign flags = {a ==? 8'b1x?0_zzzz, a !=? 8'b0000_xxxx, $bits(p) == 8, m == ADD};
  always @* begin
    unique case (m) PASS: y = p.low; SWAP: y = {p.low, p.high}; default: y = 8'(a[3:0] + a[7:4]); endcase
    total = '0;
    for (int i = 0; i < 8; i++) total += a[i];
    total <<= m;
    total--;
    counted = total;
  end
endmodule
