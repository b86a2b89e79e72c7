module top(input [3:0] a, b, output reg [3:0] plain, wild, any, hot, first, promised, unknown);
  always @* begin
    case (a) 0, 1: plain = b; 4'd2, 20: plain = ~b; -1: plain = 1; 1: plain = 2; default: plain = a; endcase
    casez (a) 4'b1???: wild = b; 4'b01??: wild = 2; 4'b001z: wild = a; 4'b000?: wild = ~b; endcase
    casex ({a[3:1], 1'bx}) 4'b1x01: any = b; 4'bxx1x: any = 7; default: any = 0; endcase
    hot = 0;
    case (1'b1) a[0]: hot = b; a[1]: hot = b + 1; a[2] & b[0]: hot = 3; endcase
    case (a) b: first = 1; b + 1: first = 2; default: first = 3; endcase
    promised = b;
    (* full_case, parallel_case *) case (a) 1: promised = 0; 2: promised = 1; endcase
    case ({a[3:1], 1'bx}) 4'b0001: unknown = b; 4'b001x: unknown = 5; default: unknown = 9; endcase
  end
endmodule
