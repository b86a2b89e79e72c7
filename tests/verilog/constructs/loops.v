module top(input [7:0] a, input [2:0] n, output reg [3:0] ones, lowest, counted, skipped, output reg [7:0] turned, doubled);
  integer i;
  reg [7:0] rest;
  always @* begin
    ones = 0;
    for (rest = a; rest != 0; rest = rest >> 1) ones = ones + rest[0];
    lowest = 8;
    begin : search
      for (i = 0; i < 8; i = i + 1) if (a[i]) begin lowest = i; disable search; end
    end
    counted = 0;
    for (i = 0; i < n; i = i + 1) counted = counted + a[i];
    skipped = 0;
    for (i = 7; i >= 0; i = i - 1) begin : round
      if (i == n) disable round;
      skipped = skipped + a[i];
    end
    i = 0;
    while (i < 8) begin turned[i] = a[7 - i]; i = i + 1; end
    doubled = a;
    repeat (3) doubled = doubled + doubled + n;
  end
endmodule
