module top(input [3:0] a, b, input [1:0] s, output reg [3:0] summed, kept, output [3:0] recursed, tolerant,
           output reg spoilt, output reg [1:0] pair);
  function [3:0] total(input is_first, input [3:0] value);
    reg [3:0] so_far;
    begin so_far = is_first ? value : so_far + value; total = so_far; end
  endfunction
  task copy(input enabled, input [3:0] value, output [3:0] copied);
    if (enabled) copied = value;
  endtask
  function automatic [3:0] twice(input integer n, input [3:0] value);
    twice = n == 0 ? value : twice(n - 1, value) + n;
  endfunction
  wire [2:0] three = b[2:0], sum = {three[s], a[1:0]} + 3'd1;
  wire other = ~pair[0];
  assign recursed = twice(3, a), tolerant = a + $rtoi(2.5 * 2);
  always @* begin summed = total(1, a); summed = total(1, 5); summed = total(0, b); end
  always @* begin copy(1, a, kept); copy(s[0], b, kept); end
  always @* if (sum[0]) spoilt = 1; else spoilt = 0;
  always @* case (s) 0: pair = {other, a[0]}; 1: pair = b; 2: pair = a; default: pair = 0; endcase
endmodule
