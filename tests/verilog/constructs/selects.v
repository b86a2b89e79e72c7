module top(input [7:0] a, input signed [3:0] i, output [2:0] up, down, rising, output one, offset,
           output reg [7:0] written, output reg [0:7] turned, output reg [9:2] shifted, output [3:0] word);
  wire [0:7] r = a;
  wire [12:5] o = a;
  wire [3:0] words [-1:2][0:1];
  assign up = a[i +: 3], down = a[i -: 3], rising = r[i +: 3], one = r[i], offset = o[$unsigned(i)];
  genvar k;
  for (k = -1; k < 3; k = k + 1) assign words[k][0] = a[k + 1 +: 4], words[k][1] = ~a[k + 5 -: 4];
  assign word = words[i][a[0]];
  always @* begin
    written = a; written[i +: 3] = 3'b101;
    turned = a; turned[i] = ~a[0];
    shifted = a; shifted[i -: 2] = a[7:6];
  end
endmodule
