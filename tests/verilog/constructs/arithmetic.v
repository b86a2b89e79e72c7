module top(input signed [3:0] a, b, output signed [9:0] sum, product, quotient, rest, halved, tenth, power, odd,
           output [9:0] mixed, unsigned_power, two, by_eight, square, negated, output [5:0] order);
  wire [3:0] u = a, v = b;
  assign sum = a + b - 3 + a, product = a * b * -3, quotient = a / b, rest = a % b, halved = a / 2, tenth = a * b / 10;
  assign power = a ** b, odd = a % 4, mixed = a * v + u, unsigned_power = u ** v, two = 2 ** v, by_eight = u * v % 8;
  assign square = a ** 2, negated = -u;
  assign order = {a < b, a < v, u > -1, a > -1, a >= 4'd3, {2'b11, u} < {2'b00, v}};
endmodule
