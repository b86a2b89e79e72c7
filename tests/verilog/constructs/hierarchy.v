module half(a, b, carry, sum);
  input a, b;
  output carry, sum;
  and (carry, a, b);
  xor gate(sum, a, b);
endmodule
(* keep_hierarchy *)
module scaled #(parameter BY = 1, parameter OP = "ADD") (input signed [2:0] x, output signed [4:0] y);
  if (OP == "ADD") assign y = x + BY; else assign y = x * BY;
endmodule
module top(input [3:0] a, b, output [3:0] carries, sums, output [7:0] wide, output [1:0] narrow, output [4:0] inner, chain);
  half each[3:0](a, b, carries, sums);
  scaled #(.BY(-3), .OP("MUL")) times(.x(a), .y(wide));
  scaled plus(b, narrow);
  defparam plus.BY = 2;
  assign inner = plus.y;
  assign chain = {a | b & chain[3:0], 1'b0};
endmodule
