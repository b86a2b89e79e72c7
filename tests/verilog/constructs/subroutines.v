module top #(parameter N = 37) (input [3:0] a, b, output [7:0] tripled, factorial, bits, output reg [3:0] low, high);
  function integer width(input integer value);
    for (width = 0; value > 0; value = value >> 1) width = width + 1;
  endfunction
  function [7:0] triple;
    input signed [3:0] value;
    reg signed [7:0] twice;
    begin twice = value + value; triple = twice + value; end
  endfunction
  function automatic [7:0] falling(input [3:0] value, input integer steps);
    falling = steps == 0 ? 1 : value * falling(value - 1, steps - 1);
  endfunction
  task sort(input [3:0] p, q, output [3:0] least, most);
    if (p < q) {least, most} = {p, q}; else {least, most} = {q, p};
  endtask
  wire [width(N) - 1:0] all = -1;
  assign tripled = triple(a) ^ triple(b), factorial = falling(a, 3), bits = all + $clog2(a);
  always @* sort(a, b, low, high);
endmodule
