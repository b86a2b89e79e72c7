module top(input clock, input [3:0] a, b, output reg [3:0] later, listed, complete, guarded, output [3:0] constant);
  reg [3:0] step, scratch, seen, start = 9;
  integer i;
  always @* begin later <= step; step <= a + b; end
  always @(a or b) begin listed = 0; for (i = 0; i < 4; i = i + 1) listed[i] = a[i] ^ b[3 - i]; end
  always @* if (a < b) complete = a; else if (a == b) complete = 0; else if (a > b) complete = b;
  always @* begin
    guarded = a;
    if (b[0]) scratch = ~a;
    if (b[0] && b[1]) guarded = scratch;
    for (i = 0; i < 2; i = i + 1) guarded = guarded + b;
  end
  always @(posedge clock) begin seen <= a; $display("saw %d", seen); end
  assign constant = start;
endmodule
