module driver(input on, input [1:0] value, inout [1:0] bus);
  assign bus = on ? value : 2'bz;
endmodule
module top(input [3:0] a, input [1:0] s, output [7:0] y, output [1:0] bus, output wired_and, wired_or, pulled, turns, floats);
  supply1 high;
  wand all;
  wor some;
  tri1 up;
  nand (implicit, a[0], a[1], a[2]);
  nor #1 (y[0], implicit, a[3]);
  xnor (y[1], a[0], a[1], a[2]);
  or (y[2], a[0], a[3]);
  not (y[3], y[4], a[1]);
  buf (y[5], high);
  assign #2 y[7:6] = a[1:0];
  driver first(s == 0, a[1:0], bus), second(s == 1, a[3:2], bus), third(s[1], 2'b10, bus);
  bufif1 (turns, a[0], s[0]);
  notif0 (turns, a[1], s[0]);
  assign all = a[0], all = s[0] ? a[1] : 1'bz, some = a[2], some = a[3], up = s[1] ? a[0] : 1'bz;
  assign wired_and = all, wired_or = some, pulled = up, floats = (s[0] ? a[0] : 1'bz) === 1'bz;
endmodule
