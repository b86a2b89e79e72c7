module top(input [3:0] a, b, output reg [7:0] y, output [3:0] masked, merged);
  reg [3:0] table_of_five [1:5];
  integer i;
  initial for (i = 1; i <= 5; i = i + 1) table_of_five[i] = i - 1;
  assign masked = table_of_five[a] & b, merged = table_of_five[a] > 1 ? b : {b[3:2], a[1:0]};
  always @* begin
    y = 0;
    if (table_of_five[a] == 0) y[0] = 1;
    if (table_of_five[a] != 0) y[1] = 1;
    if (a % b == 0) y[2] = 1;
    if (!(a / b)) y[3] = 1; else y[4] = 1;
    y[5] = table_of_five[a] === 4'bx;
    y[6] = a !== 4'b1x00;
    if (table_of_five[a] || b[0]) y[7] = 1;
  end
endmodule
