"""Properties from Unicode 16.0.0, as runs of `start:value`. tools/unicode_tables.py wrote this."""

WIDTH = """
0:N 20:Na 7f:N a1:A a2:Na a4:A a5:Na a7:A a9:N aa:A ab:N ac:Na ad:A af:Na b0:A b5:N b6:A bb:N bc:A c0:N c6:A c7:N d0:A
d1:N d7:A d9:N de:A e2:N e6:A e7:N e8:A eb:N ec:A ee:N f0:A f1:N f2:A f4:N f7:A fb:N fc:A fd:N fe:A ff:N 101:A 102:N
111:A 112:N 113:A 114:N 11b:A 11c:N 126:A 128:N 12b:A 12c:N 131:A 134:N 138:A 139:N 13f:A 143:N 144:A 145:N 148:A 14c:N
14d:A 14e:N 152:A 154:N 166:A 168:N 16b:A 16c:N 1ce:A 1cf:N 1d0:A 1d1:N 1d2:A 1d3:N 1d4:A 1d5:N 1d6:A 1d7:N 1d8:A 1d9:N
1da:A 1db:N 1dc:A 1dd:N 251:A 252:N 261:A 262:N 2c4:A 2c5:N 2c7:A 2c8:N 2c9:A 2cc:N 2cd:A 2ce:N 2d0:A 2d1:N 2d8:A 2dc:N
2dd:A 2de:N 2df:A 2e0:N 300:A 370:N 391:A 3a2:N 3a3:A 3aa:N 3b1:A 3c2:N 3c3:A 3ca:N 401:A 402:N 410:A 450:N 451:A 452:N
1100:W 1160:N 2010:A 2011:N 2013:A 2017:N 2018:A 201a:N 201c:A 201e:N 2020:A 2023:N 2024:A 2028:N 2030:A 2031:N 2032:A
2034:N 2035:A 2036:N 203b:A 203c:N 203e:A 203f:N 2074:A 2075:N 207f:A 2080:N 2081:A 2085:N 20a9:H 20aa:N 20ac:A 20ad:N
2103:A 2104:N 2105:A 2106:N 2109:A 210a:N 2113:A 2114:N 2116:A 2117:N 2121:A 2123:N 2126:A 2127:N 212b:A 212c:N 2153:A
2155:N 215b:A 215f:N 2160:A 216c:N 2170:A 217a:N 2189:A 218a:N 2190:A 219a:N 21b8:A 21ba:N 21d2:A 21d3:N 21d4:A 21d5:N
21e7:A 21e8:N 2200:A 2201:N 2202:A 2204:N 2207:A 2209:N 220b:A 220c:N 220f:A 2210:N 2211:A 2212:N 2215:A 2216:N 221a:A
221b:N 221d:A 2221:N 2223:A 2224:N 2225:A 2226:N 2227:A 222d:N 222e:A 222f:N 2234:A 2238:N 223c:A 223e:N 2248:A 2249:N
224c:A 224d:N 2252:A 2253:N 2260:A 2262:N 2264:A 2268:N 226a:A 226c:N 226e:A 2270:N 2282:A 2284:N 2286:A 2288:N 2295:A
2296:N 2299:A 229a:N 22a5:A 22a6:N 22bf:A 22c0:N 2312:A 2313:N 231a:W 231c:N 2329:W 232b:N 23e9:W 23ed:N 23f0:W 23f1:N
23f3:W 23f4:N 2460:A 24ea:N 24eb:A 254c:N 2550:A 2574:N 2580:A 2590:N 2592:A 2596:N 25a0:A 25a2:N 25a3:A 25aa:N 25b2:A
25b4:N 25b6:A 25b8:N 25bc:A 25be:N 25c0:A 25c2:N 25c6:A 25c9:N 25cb:A 25cc:N 25ce:A 25d2:N 25e2:A 25e6:N 25ef:A 25f0:N
25fd:W 25ff:N 2605:A 2607:N 2609:A 260a:N 260e:A 2610:N 2614:W 2616:N 261c:A 261d:N 261e:A 261f:N 2630:W 2638:N 2640:A
2641:N 2642:A 2643:N 2648:W 2654:N 2660:A 2662:N 2663:A 2666:N 2667:A 266b:N 266c:A 266e:N 266f:A 2670:N 267f:W 2680:N
268a:W 2690:N 2693:W 2694:N 269e:A 26a0:N 26a1:W 26a2:N 26aa:W 26ac:N 26bd:W 26bf:A 26c0:N 26c4:W 26c6:A 26ce:W 26cf:A
26d4:W 26d5:A 26e2:N 26e3:A 26e4:N 26e8:A 26ea:W 26eb:A 26f2:W 26f4:A 26f5:W 26f6:A 26fa:W 26fb:A 26fd:W 26fe:A 2700:N
2705:W 2706:N 270a:W 270c:N 2728:W 2729:N 273d:A 273e:N 274c:W 274d:N 274e:W 274f:N 2753:W 2756:N 2757:W 2758:N 2776:A
2780:N 2795:W 2798:N 27b0:W 27b1:N 27bf:W 27c0:N 27e6:Na 27ee:N 2985:Na 2987:N 2b1b:W 2b1d:N 2b50:W 2b51:N 2b55:W 2b56:A
2b5a:N 2e80:W 2e9a:N 2e9b:W 2ef4:N 2f00:W 2fd6:N 2ff0:W 3000:F 3001:W 303f:N 3041:W 3097:N 3099:W 3100:N 3105:W 3130:N
3131:W 318f:N 3190:W 31e6:N 31ef:W 321f:N 3220:W 3248:A 3250:W a48d:N a490:W a4c7:N a960:W a97d:N ac00:W d7a4:N e000:A
f900:W fb00:N fe00:A fe10:W fe1a:N fe30:W fe53:N fe54:W fe67:N fe68:W fe6c:N ff01:F ff61:H ffbf:N ffc2:H ffc8:N ffca:H
ffd0:N ffd2:H ffd8:N ffda:H ffdd:N ffe0:F ffe7:N ffe8:H ffef:N fffd:A fffe:N 16fe0:W 16fe5:N 16ff0:W 16ff2:N 17000:W
187f8:N 18800:W 18cd6:N 18cff:W 18d09:N 1aff0:W 1aff4:N 1aff5:W 1affc:N 1affd:W 1afff:N 1b000:W 1b123:N 1b132:W 1b133:N
1b150:W 1b153:N 1b155:W 1b156:N 1b164:W 1b168:N 1b170:W 1b2fc:N 1d300:W 1d357:N 1d360:W 1d377:N 1f004:W 1f005:N 1f0cf:W
1f0d0:N 1f100:A 1f10b:N 1f110:A 1f12e:N 1f130:A 1f16a:N 1f170:A 1f18e:W 1f18f:A 1f191:W 1f19b:A 1f1ad:N 1f200:W 1f203:N
1f210:W 1f23c:N 1f240:W 1f249:N 1f250:W 1f252:N 1f260:W 1f266:N 1f300:W 1f321:N 1f32d:W 1f336:N 1f337:W 1f37d:N 1f37e:W
1f394:N 1f3a0:W 1f3cb:N 1f3cf:W 1f3d4:N 1f3e0:W 1f3f1:N 1f3f4:W 1f3f5:N 1f3f8:W 1f43f:N 1f440:W 1f441:N 1f442:W 1f4fd:N
1f4ff:W 1f53e:N 1f54b:W 1f54f:N 1f550:W 1f568:N 1f57a:W 1f57b:N 1f595:W 1f597:N 1f5a4:W 1f5a5:N 1f5fb:W 1f650:N 1f680:W
1f6c6:N 1f6cc:W 1f6cd:N 1f6d0:W 1f6d3:N 1f6d5:W 1f6d8:N 1f6dc:W 1f6e0:N 1f6eb:W 1f6ed:N 1f6f4:W 1f6fd:N 1f7e0:W 1f7ec:N
1f7f0:W 1f7f1:N 1f90c:W 1f93b:N 1f93c:W 1f946:N 1f947:W 1fa00:N 1fa70:W 1fa7d:N 1fa80:W 1fa8a:N 1fa8f:W 1fac7:N 1face:W
1fadd:N 1fadf:W 1faea:N 1faf0:W 1faf9:N 20000:W 2fffe:N 30000:W 3fffe:N e0100:A e01f0:N f0000:A ffffe:N 100000:A
10fffe:N
"""

MIRRORED = """
0:0 28:1 2a:0 3c:1 3d:0 3e:1 3f:0 5b:1 5c:0 5d:1 5e:0 7b:1 7c:0 7d:1 7e:0 ab:1 ac:0 bb:1 bc:0 f3a:1 f3e:0 169b:1 169d:0
2039:1 203b:0 2045:1 2047:0 207d:1 207f:0 208d:1 208f:0 2140:1 2141:0 2201:1 2205:0 2208:1 220e:0 2211:1 2212:0 2215:1
2217:0 221a:1 221e:0 221f:1 2223:0 2224:1 2225:0 2226:1 2227:0 222b:1 2234:0 2239:1 223a:0 223b:1 224d:0 2252:1 2256:0
225f:1 2261:0 2262:1 2263:0 2264:1 226c:0 226d:1 228d:0 228f:1 2293:0 2298:1 2299:0 22a2:1 22a4:0 22a6:1 22b9:0 22be:1
22c0:0 22c9:1 22ce:0 22d0:1 22d2:0 22d6:1 22ee:0 22f0:1 2300:0 2308:1 230c:0 2320:1 2322:0 2329:1 232b:0 2768:1 2776:0
27c0:1 27c1:0 27c3:1 27c7:0 27c8:1 27ca:0 27cb:1 27ce:0 27d3:1 27d7:0 27dc:1 27df:0 27e2:1 27f0:0 2983:1 2999:0 299b:1
29a1:0 29a2:1 29b0:0 29b8:1 29b9:0 29c0:1 29c6:0 29c9:1 29ca:0 29ce:1 29d3:0 29d4:1 29d6:0 29d8:1 29dd:0 29e1:1 29e2:0
29e3:1 29e6:0 29e8:1 29ea:0 29f4:1 29fa:0 29fc:1 29fe:0 2a0a:1 2a1d:0 2a1e:1 2a22:0 2a24:1 2a25:0 2a26:1 2a27:0 2a29:1
2a2a:0 2a2b:1 2a2f:0 2a34:1 2a36:0 2a3c:1 2a3f:0 2a57:1 2a59:0 2a64:1 2a66:0 2a6a:1 2a6e:0 2a6f:1 2a71:0 2a73:1 2a75:0
2a79:1 2aa4:0 2aa6:1 2aae:0 2aaf:1 2ad7:0 2adc:1 2add:0 2ade:1 2adf:0 2ae2:1 2ae7:0 2aec:1 2aef:0 2af3:1 2af4:0 2af7:1
2afc:0 2afd:1 2afe:0 2bfe:1 2bff:0 2e02:1 2e06:0 2e09:1 2e0b:0 2e0c:1 2e0e:0 2e1c:1 2e1e:0 2e20:1 2e2a:0 2e55:1 2e5d:0
3008:1 3012:0 3014:1 301c:0 fe59:1 fe5f:0 fe64:1 fe66:0 ff08:1 ff0a:0 ff1c:1 ff1d:0 ff1e:1 ff1f:0 ff3b:1 ff3c:0 ff3d:1
ff3e:0 ff5b:1 ff5c:0 ff5d:1 ff5e:0 ff5f:1 ff61:0 ff62:1 ff64:0 1d6db:1 1d6dc:0 1d715:1 1d716:0 1d74f:1 1d750:0 1d789:1
1d78a:0 1d7c3:1 1d7c4:0
"""

NUMERIC = """
0:- b2:@b0 b4:- b9:@b8 ba:- bc:1/4 bd:1/2 be:3/4 bf:- 9f4:1/16 9f5:1/8 9f6:3/16 9f7:1/4 9f8:3/4 9f9:@9e9 9fa:- b72:1/4
b73:1/2 b74:3/4 b75:1/16 b76:1/8 b77:3/16 b78:- bf0:@be6 bf1:100 bf2:1000 bf3:- c78:@c78 c7c:@c7b c7f:- d58:1/160
d59:1/40 d5a:3/80 d5b:1/20 d5c:1/10 d5d:3/20 d5e:1/5 d5f:- d70:@d66 d71:100 d72:1000 d73:1/4 d74:1/2 d75:3/4 d76:1/16
d77:1/8 d78:3/16 d79:- f2a:1/2 f2b:3/2 f2c:5/2 f2d:7/2 f2e:9/2 f2f:11/2 f30:13/2 f31:15/2 f32:17/2 f33:-1/2 f34:-
1369:@1368 1373:@135f 1374:@1356 1375:@134d 1376:@1344 1377:@133b 1378:@1332 1379:@1329 137a:@1320 137b:100 137c:10000
137d:- 16ee:@16dd 16f1:- 17f0:@17f0 17fa:- 19da:@19d9 19db:- 2070:@2070 2071:- 2074:@2070 207a:- 2080:@2080 208a:-
2150:1/7 2151:1/9 2152:1/10 2153:1/3 2154:2/3 2155:1/5 2156:2/5 2157:3/5 2158:4/5 2159:1/6 215a:5/6 215b:1/8 215c:3/8
215d:5/8 215e:7/8 215f:@215e 2160:@215f 216c:@213a 216d:100 216e:500 216f:1000 2170:@216f 217c:@214a 217d:100 217e:500
217f:1000 2181:5000 2182:10000 2183:- 2185:@217f 2186:@2154 2187:50000 2188:100000 2189:@2189 218a:- 2460:@245f
2474:@2473 2488:@2487 249c:- 24ea:@24ea 24eb:@24e0 24f5:@24f4 24ff:@24ff 2500:- 2776:@2775 2780:@277f 278a:@2789 2794:-
2cfd:1/2 2cfe:- 3007:@3007 3008:- 3021:@3020 302a:- 3038:@302e 3039:@3025 303a:@301c 303b:- 3192:@3191 3196:- 3220:@321f
322a:- 3248:@323e 3249:@3235 324a:@322c 324b:@3223 324c:@321a 324d:@3211 324e:@3208 324f:@31ff 3250:- 3251:@323c 3260:-
3280:@327f 328a:- 32b1:@328d 32c0:- 3405:@3400 3406:- 3483:@3481 3484:- 382a:@3825 382b:- 3b4d:@3b46 3b4e:- 4e00:@4dff
4e01:- 4e03:@4dfc 4e04:- 4e07:10000 4e08:- 4e09:@4e06 4e0a:- 4e24:@4e22 4e25:- 4e5d:@4e54 4e5e:- 4e8c:@4e8a 4e8d:-
4e94:@4e8f 4e95:- 4e96:@4e92 4e97:- 4eac:10000000000000000 4ead:- 4ebf:100000000 4ec0:@4eb6 4ec1:- 4edf:1000 4ee0:-
4ee8:@4ee5 4ee9:- 4f0d:@4f08 4f0e:- 4f70:100 4f71:- 4fe9:@4fe7 4fea:- 5006:@5004 5007:- 5104:100000000 5105:-
5146:1000000 5147:- 5169:@5167 516a:- 516b:@5163 516c:- 516d:@5167 516e:- 5341:@5337 5342:- 5343:1000 5344:@5330
5345:@5327 5346:- 534c:@5324 534d:- 53c1:@53be 53c2:@53bf 53c3:@53c0 53c4:@53c1 53c5:- 56db:@56d7 56dc:- 58f1:@58f0
58f2:- 58f9:@58f8 58fa:- 5e7a:@5e79 5e7b:- 5efe:@5ef5 5eff:@5eeb 5f00:- 5f0c:@5f0b 5f0f:- 5f10:@5f0e 5f11:- 62d0:@62c9
62d1:- 62fe:@62f4 62ff:- 634c:@6344 634d:- 67d2:@67cb 67d3:- 6d1e:@6d1e 6d1f:- 6f06:@6eff 6f07:- 7396:@738d 7397:-
767e:100 767f:- 7695:200 7696:- 79ed:1000000000 79ee:- 8086:@8082 8087:- 842c:10000 842d:- 8cae:@8cac 8caf:- 8cb3:@8cb1
8cb4:- 8d30:@8d2e 8d31:- 920e:@9205 920f:- 94a9:@94a0 94aa:- 9621:1000 9622:- 9646:@9640 9647:- 964c:100 964d:-
9678:@9672 9679:- 96f6:@96f6 96f7:- a6e6:@a6e5 a6ef:@a6ef a6f0:- a830:1/4 a831:1/2 a832:3/4 a833:1/16 a834:1/8 a835:3/16
a836:- f96b:@f968 f96c:- f973:@f969 f974:- f978:@f976 f979:- f9b2:@f9b2 f9b3:- f9d1:@f9cb f9d2:- f9d3:@f9cd f9d4:-
f9fd:@f9f3 f9fe:- 10107:@10106 10111:@100fd 10112:@100f4 10113:@100eb 10114:@100e2 10115:@100d9 10116:@100d0
10117:@100c7 10118:@100be 10119:100 1011a:200 1011b:300 1011c:400 1011d:500 1011e:600 1011f:700 10120:800 10121:900
10122:1000 10123:2000 10124:3000 10125:4000 10126:5000 10127:6000 10128:7000 10129:8000 1012a:9000 1012b:10000
1012c:20000 1012d:30000 1012e:40000 1012f:50000 10130:60000 10131:70000 10132:80000 10133:90000 10134:- 10140:1/4
10141:1/2 10142:@10141 10143:@1013e 10144:@10112 10145:500 10146:5000 10147:50000 10148:@10143 10149:@1013f 1014a:@10118
1014b:100 1014c:500 1014d:1000 1014e:5000 1014f:@1014a 10150:@10146 10151:@1011f 10152:100 10153:500 10154:1000
10155:10000 10156:50000 10157:@1014d 10158:@10157 10159:@10158 1015a:@10159 1015c:@1015a 1015d:@1015b 1015e:@1015c
1015f:@1015a 10160:@10156 10161:@10157 10162:@10158 10163:@10159 10164:@1015a 10165:@10147 10166:@10134 10167:@10135
10168:@10136 10169:@10137 1016a:100 1016b:300 1016c:500 10171:1000 10172:5000 10173:@1016e 10174:@10142 10175:1/2
10177:2/3 10178:3/4 10179:- 1018a:@1018a 1018b:1/4 1018c:- 102e1:@102e0 102eb:@102d7 102ec:@102ce 102ed:@102c5
102ee:@102bc 102ef:@102b3 102f0:@102aa 102f1:@102a1 102f2:@10298 102f3:100 102f4:200 102f5:300 102f6:400 102f7:500
102f8:600 102f9:700 102fa:800 102fb:900 102fc:- 10320:@1031f 10321:@1031c 10322:@10318 10323:@102f1 10324:- 10341:@102e7
10342:- 1034a:900 1034b:- 103d1:@103d0 103d3:@103c9 103d4:@103c0 103d5:100 103d6:- 10858:@10857 1085b:@10851
1085c:@10848 1085d:100 1085e:1000 1085f:10000 10860:- 10879:@10878 1087e:@10874 1087f:@1086b 10880:- 108a7:@108a6
108ab:@108a7 108ad:@108a3 108ae:@1089a 108af:100 108b0:- 108fb:@108fa 108fc:@108f7 108fd:@108f3 108fe:@108ea 108ff:100
10900:- 10916:@10915 10917:@1090d 10918:@10904 10919:100 1091a:@10918 1091c:- 109bc:11/12 109bd:1/2 109be:- 109c0:@109bf
109ca:@109b6 109cb:@109ad 109cc:@109a4 109cd:@1099b 109ce:@10992 109cf:@10989 109d0:- 109d2:100 109d3:200 109d4:300
109d5:400 109d6:500 109d7:600 109d8:700 109d9:800 109da:900 109db:1000 109dc:2000 109dd:3000 109de:4000 109df:5000
109e0:6000 109e1:7000 109e2:8000 109e3:9000 109e4:10000 109e5:20000 109e6:30000 109e7:40000 109e8:50000 109e9:60000
109ea:70000 109eb:80000 109ec:90000 109ed:100000 109ee:200000 109ef:300000 109f0:400000 109f1:500000 109f2:600000
109f3:700000 109f4:800000 109f5:900000 109f6:1/12 109f7:1/6 109f8:1/4 109f9:1/3 109fa:5/12 109fb:1/2 109fc:7/12
109fd:2/3 109fe:3/4 109ff:5/6 10a00:- 10a40:@10a3f 10a44:@10a3a 10a45:@10a31 10a46:100 10a47:1000 10a48:1/2 10a49:-
10a7d:@10a7c 10a7e:@10a4c 10a7f:- 10a9d:@10a9c 10a9e:@10a94 10a9f:@10a8b 10aa0:- 10aeb:@10aea 10aec:@10ae7 10aed:@10ae3
10aee:@10ada 10aef:100 10af0:- 10b58:@10b57 10b5c:@10b52 10b5d:@10b49 10b5e:100 10b5f:1000 10b60:- 10b78:@10b77
10b7c:@10b72 10b7d:@10b69 10b7e:100 10b7f:1000 10b80:- 10ba9:@10ba8 10bad:@10ba3 10bae:@10b9a 10baf:100 10bb0:-
10cfa:@10cf9 10cfb:@10cf6 10cfc:@10cf2 10cfd:@10ccb 10cfe:100 10cff:1000 10d00:- 10e60:@10e5f 10e6a:@10e56 10e6b:@10e4d
10e6c:@10e44 10e6d:@10e3b 10e6e:@10e32 10e6f:@10e29 10e70:@10e20 10e71:@10e17 10e72:100 10e73:200 10e74:300 10e75:400
10e76:500 10e77:600 10e78:700 10e79:800 10e7a:900 10e7b:1/2 10e7c:1/4 10e7d:1/3 10e7e:2/3 10e7f:- 10f1d:@10f1c
10f22:@10f18 10f23:@10f0f 10f24:@10f06 10f25:100 10f26:1/2 10f27:- 10f51:@10f50 10f52:@10f48 10f53:@10f3f 10f54:100
10f55:- 10fc5:@10fc4 10fc9:@10fbf 10fca:@10fb6 10fcb:100 10fcc:- 11052:@11051 1105c:@11048 1105d:@1103f 1105e:@11036
1105f:@1102d 11060:@11024 11061:@1101b 11062:@11012 11063:@11009 11064:100 11065:1000 11066:- 111e1:@111e0 111eb:@111d7
111ec:@111ce 111ed:@111c5 111ee:@111bc 111ef:@111b3 111f0:@111aa 111f1:@111a1 111f2:@11198 111f3:100 111f4:1000 111f5:-
1173a:@11730 1173b:@11727 1173c:- 118ea:@118e0 118eb:@118d7 118ec:@118ce 118ed:@118c5 118ee:@118bc 118ef:@118b3
118f0:@118aa 118f1:@118a1 118f2:@11898 118f3:- 11c5a:@11c59 11c64:@11c50 11c65:@11c47 11c66:@11c3e 11c67:@11c35
11c68:@11c2c 11c69:@11c23 11c6a:@11c1a 11c6b:@11c11 11c6c:100 11c6d:- 11fc0:1/320 11fc1:1/160 11fc2:1/80 11fc3:1/64
11fc4:1/40 11fc5:1/32 11fc6:3/80 11fc7:3/64 11fc8:1/20 11fc9:1/16 11fcb:1/10 11fcc:1/8 11fcd:3/20 11fce:3/16 11fcf:1/5
11fd0:1/4 11fd1:1/2 11fd3:3/4 11fd4:1/320 11fd5:- 12400:@123fe 12408:@12405 1240f:@1240b 12415:@12414 1241e:@1241d
12423:@12421 12425:@12422 1242c:@1242b 1242f:@1242c 12432:216000 12433:432000 12434:@12433 12437:@12434 1243a:@12437
1243b:@12438 1243d:@12439 1243e:@1243a 1243f:@1243b 12440:@1243a 12442:@1243b 12443:@1243c 12445:@1243d 12447:@1243e
12448:@1243f 12449:@12440 1244a:@12448 1244f:@1244e 12453:@1244f 12455:@12450 12456:@12454 12458:@12457 1245a:1/3
1245b:2/3 1245c:5/6 1245d:1/3 1245e:2/3 1245f:1/8 12460:1/4 12461:1/6 12462:1/4 12464:1/2 12465:1/3 12466:2/3
12467:@1243f 12468:@12436 12469:@12465 1246f:- 16b5b:@16b51 16b5c:100 16b5d:10000 16b5e:1000000 16b5f:100000000
16b60:10000000000 16b61:1000000000000 16b62:- 16e80:@16e80 16e94:@16e93 16e97:- 1d2c0:@1d2c0 1d2d4:- 1d2e0:@1d2e0
1d2f4:- 1d360:@1d35f 1d36a:@1d356 1d36b:@1d34d 1d36c:@1d344 1d36d:@1d33b 1d36e:@1d332 1d36f:@1d329 1d370:@1d320
1d371:@1d317 1d372:@1d371 1d377:@1d376 1d378:@1d373 1d379:- 1e8c7:@1e8c6 1e8d0:- 1ec71:@1ec70 1ec7b:@1ec67 1ec7c:@1ec5e
1ec7d:@1ec55 1ec7e:@1ec4c 1ec7f:@1ec43 1ec80:@1ec3a 1ec81:@1ec31 1ec82:@1ec28 1ec83:100 1ec84:200 1ec85:300 1ec86:400
1ec87:500 1ec88:600 1ec89:700 1ec8a:800 1ec8b:900 1ec8c:1000 1ec8d:2000 1ec8e:3000 1ec8f:4000 1ec90:5000 1ec91:6000
1ec92:7000 1ec93:8000 1ec94:9000 1ec95:10000 1ec96:20000 1ec97:30000 1ec98:40000 1ec99:50000 1ec9a:60000 1ec9b:70000
1ec9c:80000 1ec9d:90000 1ec9e:100000 1ec9f:200000 1eca0:100000 1eca1:10000000 1eca2:20000000 1eca3:@1eca2 1ecac:-
1ecad:1/4 1ecae:1/2 1ecaf:3/4 1ecb0:- 1ecb1:@1ecb0 1ecb3:10000 1ecb4:100000 1ecb5:- 1ed01:@1ed00 1ed0b:@1ecf7
1ed0c:@1ecee 1ed0d:@1ece5 1ed0e:@1ecdc 1ed0f:@1ecd3 1ed10:@1ecca 1ed11:@1ecc1 1ed12:@1ecb8 1ed13:100 1ed14:200 1ed15:300
1ed16:400 1ed17:500 1ed18:600 1ed19:700 1ed1a:800 1ed1b:900 1ed1c:1000 1ed1d:2000 1ed1e:3000 1ed1f:4000 1ed20:5000
1ed21:6000 1ed22:7000 1ed23:8000 1ed24:9000 1ed25:10000 1ed26:20000 1ed27:30000 1ed28:40000 1ed29:50000 1ed2a:60000
1ed2b:70000 1ed2c:80000 1ed2d:90000 1ed2e:- 1ed2f:@1ed2d 1ed38:400 1ed39:600 1ed3a:2000 1ed3b:10000 1ed3c:1/2 1ed3d:1/6
1ed3e:- 1f100:@1f100 1f101:@1f101 1f10b:@1f10b 1f10c:@1f10c 1f10d:- 20001:@1fffa 20002:- 20064:@20060 20065:-
200e2:@200de 200e3:- 20121:@2011c 20122:- 2092a:@20929 2092b:- 20983:@20965 20984:- 2098c:@20964 2098d:- 2099c:@20974
2099d:- 20aea:@20ae4 20aeb:- 20afd:@20afa 20afe:- 20b19:@20b16 20b1a:- 22390:@2238e 22391:- 22998:@22995 22999:-
23b1b:@23b18 23b1c:- 2626d:@26269 2626e:- 2f890:@2f887 2f891:-
"""

DECOMPOSITION = """
0:- a0:noBreak/ a1:- a8:compat/ a9:- aa:super/ ab:- af:compat/ b0:- b2:super/ b4:compat/ b6:- b8:compat/ b9:super/ bb:-
bc:fraction/ bf:- c0:/ c6:- c7:/ d0:- d1:/ d7:- d9:/ de:- e0:/ e6:- e7:/ f0:- f1:/ f7:- f9:/ fe:- ff:/ 110:- 112:/ 126:-
128:/ 131:- 132:compat/ 134:/ 138:- 139:/ 13f:compat/ 141:- 143:/ 149:compat/ 14a:- 14c:/ 152:- 154:/ 166:- 168:/
17f:compat/ 180:- 1a0:/ 1a2:- 1af:/ 1b1:- 1c4:compat/0044,017D 1c5:compat/0044,017E 1c6:compat/0064,017E 1c7:compat/
1cd:/ 1d5:/00DC,0304 1d6:/00FC,0304 1d7:/00DC,0301 1d8:/00FC,0301 1d9:/00DC,030C 1da:/00FC,030C 1db:/00DC,0300
1dc:/00FC,0300 1dd:- 1de:/00C4,0304 1df:/00E4,0304 1e0:/0226,0304 1e1:/0227,0304 1e2:/ 1e4:- 1e6:/ 1ec:/01EA,0304
1ed:/01EB,0304 1ee:/ 1f1:compat/ 1f4:/ 1f6:- 1f8:/ 1fa:/00C5,0301 1fb:/00E5,0301 1fc:/ 21c:- 21e:/ 220:- 226:/
22a:/00D6,0304 22b:/00F6,0304 22c:/00D5,0304 22d:/00F5,0304 22e:/ 230:/022E,0304 231:/022F,0304 232:/ 234:- 2b0:super/
2b9:- 2d8:compat/ 2de:- 2e0:super/ 2e5:- 340:/ 342:- 343:/ 345:- 374:/ 375:- 37a:compat/ 37b:- 37e:/ 37f:- 384:compat/
385:/00A8,0301 386:/ 38b:- 38c:/ 38d:- 38e:/ 390:/03CA,0301 391:- 3aa:/ 3b0:/03CB,0301 3b1:- 3ca:/ 3cf:- 3d0:compat/
3d3:/03D2,0301 3d4:/03D2,0308 3d5:compat/ 3d7:- 3f0:compat/ 3f3:- 3f4:compat/ 3f6:- 3f9:compat/ 3fa:- 400:/ 402:- 403:/
404:- 407:/ 408:- 40c:/ 40f:- 419:/ 41a:- 439:/ 43a:- 450:/ 452:- 453:/ 454:- 457:/ 458:- 45c:/ 45f:- 476:/ 478:- 4c1:/
4c3:- 4d0:/ 4d4:- 4d6:/ 4d8:- 4da:/ 4e0:- 4e2:/ 4e8:- 4ea:/ 4f6:- 4f8:/ 4fa:- 587:compat/ 588:- 622:/ 627:- 675:compat/
679:- 6c0:/ 6c1:- 6c2:/ 6c3:- 6d3:/ 6d4:- 929:/ 92a:- 931:/ 932:- 934:/ 935:- 958:/ 960:- 9cb:/ 9cd:- 9dc:/ 9de:- 9df:/
9e0:- a33:/ a34:- a36:/ a37:- a59:/ a5c:- a5e:/ a5f:- b48:/ b49:- b4b:/ b4d:- b5c:/ b5e:- b94:/ b95:- bca:/ bcd:- c48:/
c49:- cc0:/ cc1:- cc7:/ cc9:- cca:/ ccb:/0CCA,0CD5 ccc:- d4a:/ d4d:- dda:/ ddb:- ddc:/ ddd:/0DDC,0DCA dde:/ ddf:-
e33:compat/ e34:- eb3:compat/ eb4:- edc:compat/ ede:- f0c:noBreak/ f0d:- f43:/ f44:- f4d:/ f4e:- f52:/ f53:- f57:/ f58:-
f5c:/ f5d:- f69:/ f6a:- f73:/ f74:- f75:/ f77:compat/0FB2,0F81 f78:/ f79:compat/0FB3,0F81 f7a:- f81:/ f82:- f93:/ f94:-
f9d:/ f9e:- fa2:/ fa3:- fa7:/ fa8:- fac:/ fad:- fb9:/ fba:- 1026:/ 1027:- 10fc:super/ 10fd:- 1b06:/ 1b07:- 1b08:/ 1b09:-
1b0a:/ 1b0b:- 1b0c:/ 1b0d:- 1b0e:/ 1b0f:- 1b12:/ 1b13:- 1b3b:/ 1b3c:- 1b3d:/ 1b3e:- 1b40:/ 1b42:- 1b43:/ 1b44:-
1d2c:super/ 1d2f:- 1d30:super/ 1d3b:- 1d3c:super/ 1d4e:- 1d4f:super/ 1d62:sub/ 1d6b:- 1d78:super/ 1d79:- 1d9b:super/
1dc0:- 1e00:/ 1e08:/00C7,0301 1e09:/00E7,0301 1e0a:/ 1e14:/0112,0300 1e15:/0113,0300 1e16:/0112,0301 1e17:/0113,0301
1e18:/ 1e1c:/0228,0306 1e1d:/0229,0306 1e1e:/ 1e2e:/00CF,0301 1e2f:/00EF,0301 1e30:/ 1e38:/1E36,0304 1e39:/1E37,0304
1e3a:/ 1e4c:/00D5,0301 1e4d:/00F5,0301 1e4e:/00D5,0308 1e4f:/00F5,0308 1e50:/014C,0300 1e51:/014D,0300 1e52:/014C,0301
1e53:/014D,0301 1e54:/ 1e5c:/1E5A,0304 1e5d:/1E5B,0304 1e5e:/ 1e64:/015A,0307 1e65:/015B,0307 1e66:/0160,0307
1e67:/0161,0307 1e68:/1E62,0307 1e69:/1E63,0307 1e6a:/ 1e78:/0168,0301 1e79:/0169,0301 1e7a:/016A,0308 1e7b:/016B,0308
1e7c:/ 1e9a:compat/ 1e9b:/017F,0307 1e9c:- 1ea0:/ 1ea4:/00C2,0301 1ea5:/00E2,0301 1ea6:/00C2,0300 1ea7:/00E2,0300
1ea8:/00C2,0309 1ea9:/00E2,0309 1eaa:/00C2,0303 1eab:/00E2,0303 1eac:/1EA0,0302 1ead:/1EA1,0302 1eae:/0102,0301
1eaf:/0103,0301 1eb0:/0102,0300 1eb1:/0103,0300 1eb2:/0102,0309 1eb3:/0103,0309 1eb4:/0102,0303 1eb5:/0103,0303
1eb6:/1EA0,0306 1eb7:/1EA1,0306 1eb8:/ 1ebe:/00CA,0301 1ebf:/00EA,0301 1ec0:/00CA,0300 1ec1:/00EA,0300 1ec2:/00CA,0309
1ec3:/00EA,0309 1ec4:/00CA,0303 1ec5:/00EA,0303 1ec6:/1EB8,0302 1ec7:/1EB9,0302 1ec8:/ 1ed0:/00D4,0301 1ed1:/00F4,0301
1ed2:/00D4,0300 1ed3:/00F4,0300 1ed4:/00D4,0309 1ed5:/00F4,0309 1ed6:/00D4,0303 1ed7:/00F4,0303 1ed8:/1ECC,0302
1ed9:/1ECD,0302 1eda:/01A0,0301 1edb:/01A1,0301 1edc:/01A0,0300 1edd:/01A1,0300 1ede:/01A0,0309 1edf:/01A1,0309
1ee0:/01A0,0303 1ee1:/01A1,0303 1ee2:/01A0,0323 1ee3:/01A1,0323 1ee4:/ 1ee8:/01AF,0301 1ee9:/01B0,0301 1eea:/01AF,0300
1eeb:/01B0,0300 1eec:/01AF,0309 1eed:/01B0,0309 1eee:/01AF,0303 1eef:/01B0,0303 1ef0:/01AF,0323 1ef1:/01B0,0323 1ef2:/
1efa:- 1f00:/ 1f02:/1F00,0300 1f03:/1F01,0300 1f04:/1F00,0301 1f05:/1F01,0301 1f06:/1F00,0342 1f07:/1F01,0342 1f08:/
1f0a:/1F08,0300 1f0b:/1F09,0300 1f0c:/1F08,0301 1f0d:/1F09,0301 1f0e:/1F08,0342 1f0f:/1F09,0342 1f10:/ 1f12:/1F10,0300
1f13:/1F11,0300 1f14:/1F10,0301 1f15:/1F11,0301 1f16:- 1f18:/ 1f1a:/1F18,0300 1f1b:/1F19,0300 1f1c:/1F18,0301
1f1d:/1F19,0301 1f1e:- 1f20:/ 1f22:/1F20,0300 1f23:/1F21,0300 1f24:/1F20,0301 1f25:/1F21,0301 1f26:/1F20,0342
1f27:/1F21,0342 1f28:/ 1f2a:/1F28,0300 1f2b:/1F29,0300 1f2c:/1F28,0301 1f2d:/1F29,0301 1f2e:/1F28,0342 1f2f:/1F29,0342
1f30:/ 1f32:/1F30,0300 1f33:/1F31,0300 1f34:/1F30,0301 1f35:/1F31,0301 1f36:/1F30,0342 1f37:/1F31,0342 1f38:/
1f3a:/1F38,0300 1f3b:/1F39,0300 1f3c:/1F38,0301 1f3d:/1F39,0301 1f3e:/1F38,0342 1f3f:/1F39,0342 1f40:/ 1f42:/1F40,0300
1f43:/1F41,0300 1f44:/1F40,0301 1f45:/1F41,0301 1f46:- 1f48:/ 1f4a:/1F48,0300 1f4b:/1F49,0300 1f4c:/1F48,0301
1f4d:/1F49,0301 1f4e:- 1f50:/ 1f52:/1F50,0300 1f53:/1F51,0300 1f54:/1F50,0301 1f55:/1F51,0301 1f56:/1F50,0342
1f57:/1F51,0342 1f58:- 1f59:/ 1f5a:- 1f5b:/1F59,0300 1f5c:- 1f5d:/1F59,0301 1f5e:- 1f5f:/1F59,0342 1f60:/
1f62:/1F60,0300 1f63:/1F61,0300 1f64:/1F60,0301 1f65:/1F61,0301 1f66:/1F60,0342 1f67:/1F61,0342 1f68:/ 1f6a:/1F68,0300
1f6b:/1F69,0300 1f6c:/1F68,0301 1f6d:/1F69,0301 1f6e:/1F68,0342 1f6f:/1F69,0342 1f70:/ 1f71:/03AC 1f72:/ 1f73:/03AD
1f74:/ 1f75:/03AE 1f76:/ 1f77:/03AF 1f78:/ 1f79:/03CC 1f7a:/ 1f7b:/03CD 1f7c:/ 1f7d:/03CE 1f7e:- 1f80:/1F00,0345
1f81:/1F01,0345 1f82:/1F02,0345 1f83:/1F03,0345 1f84:/1F04,0345 1f85:/1F05,0345 1f86:/1F06,0345 1f87:/1F07,0345
1f88:/1F08,0345 1f89:/1F09,0345 1f8a:/1F0A,0345 1f8b:/1F0B,0345 1f8c:/1F0C,0345 1f8d:/1F0D,0345 1f8e:/1F0E,0345
1f8f:/1F0F,0345 1f90:/1F20,0345 1f91:/1F21,0345 1f92:/1F22,0345 1f93:/1F23,0345 1f94:/1F24,0345 1f95:/1F25,0345
1f96:/1F26,0345 1f97:/1F27,0345 1f98:/1F28,0345 1f99:/1F29,0345 1f9a:/1F2A,0345 1f9b:/1F2B,0345 1f9c:/1F2C,0345
1f9d:/1F2D,0345 1f9e:/1F2E,0345 1f9f:/1F2F,0345 1fa0:/1F60,0345 1fa1:/1F61,0345 1fa2:/1F62,0345 1fa3:/1F63,0345
1fa4:/1F64,0345 1fa5:/1F65,0345 1fa6:/1F66,0345 1fa7:/1F67,0345 1fa8:/1F68,0345 1fa9:/1F69,0345 1faa:/1F6A,0345
1fab:/1F6B,0345 1fac:/1F6C,0345 1fad:/1F6D,0345 1fae:/1F6E,0345 1faf:/1F6F,0345 1fb0:/ 1fb2:/1F70,0345 1fb3:/
1fb4:/03AC,0345 1fb5:- 1fb6:/ 1fb7:/1FB6,0345 1fb8:/ 1fbb:/0386 1fbc:/ 1fbd:compat/ 1fbe:/ 1fbf:compat/ 1fc1:/00A8,0342
1fc2:/1F74,0345 1fc3:/ 1fc4:/03AE,0345 1fc5:- 1fc6:/ 1fc7:/1FC6,0345 1fc8:/ 1fc9:/0388 1fca:/ 1fcb:/0389 1fcc:/
1fcd:/1FBF,0300 1fce:/1FBF,0301 1fcf:/1FBF,0342 1fd0:/ 1fd2:/03CA,0300 1fd3:/0390 1fd4:- 1fd6:/ 1fd7:/03CA,0342 1fd8:/
1fdb:/038A 1fdc:- 1fdd:/1FFE,0300 1fde:/1FFE,0301 1fdf:/1FFE,0342 1fe0:/ 1fe2:/03CB,0300 1fe3:/03B0 1fe4:/
1fe7:/03CB,0342 1fe8:/ 1feb:/038E 1fec:/ 1fed:/00A8,0300 1fee:/0385 1fef:/ 1ff0:- 1ff2:/1F7C,0345 1ff3:/ 1ff4:/03CE,0345
1ff5:- 1ff6:/ 1ff7:/1FF6,0345 1ff8:/ 1ff9:/038C 1ffa:/ 1ffb:/038F 1ffc:/ 1ffd:/00B4 1ffe:compat/ 1fff:- 2000:/2002
2001:/2003 2002:compat/ 2007:noBreak/ 2008:compat/ 200b:- 2011:noBreak/ 2012:- 2017:compat/ 2018:- 2024:compat/ 2027:-
202f:noBreak/ 2030:- 2033:compat/ 2035:- 2036:compat/ 2038:- 203c:compat/ 203d:- 203e:compat/ 203f:- 2047:compat/ 204a:-
2057:compat/ 2058:- 205f:compat/ 2060:- 2070:super/ 2072:- 2074:super/ 2080:sub/ 208f:- 2090:sub/ 209d:- 20a8:compat/
20a9:- 2100:compat/ 2102:font/ 2103:compat/ 2104:- 2105:compat/ 2108:- 2109:compat/ 210a:font/ 2114:- 2115:font/
2116:compat/ 2117:- 2119:font/ 211e:- 2120:super/ 2121:compat/ 2122:super/ 2123:- 2124:font/ 2125:- 2126:/ 2127:-
2128:font/ 2129:- 212a:/ 212b:/00C5 212c:font/ 212e:- 212f:font/ 2132:- 2133:font/ 2135:compat/ 2139:font/ 213a:-
213b:compat/ 213c:font/ 2141:- 2145:font/ 214a:- 2150:fraction/ 2160:compat/ 2180:- 2189:fraction/ 218a:- 219a:/ 219c:-
21ae:/ 21af:- 21cd:/ 21d0:- 2204:/ 2205:- 2209:/ 220a:- 220c:/ 220d:- 2224:/ 2225:- 2226:/ 2227:- 222c:compat/ 222e:-
222f:compat/ 2231:- 2241:/ 2242:- 2244:/ 2245:- 2247:/ 2248:- 2249:/ 224a:- 2260:/ 2261:- 2262:/ 2263:- 226d:/ 2272:-
2274:/ 2276:- 2278:/ 227a:- 2280:/ 2282:- 2284:/ 2286:- 2288:/ 228a:- 22ac:/ 22b0:- 22e0:/ 22e4:- 22ea:/ 22ee:- 2329:/
232b:- 2460:circle/ 2474:compat/ 24b6:circle/ 24eb:- 2a0c:compat/ 2a0d:- 2a74:compat/ 2a77:- 2adc:/ 2add:- 2c7c:sub/
2c7d:super/ 2c7e:- 2d6f:super/ 2d70:- 2e9f:compat/ 2ea0:- 2ef3:compat/ 2ef4:- 2f00:compat/ 2fd6:- 3000:wide/ 3001:-
3036:compat/ 3037:- 3038:compat/ 303b:- 304c:/ 304d:- 304e:/ 304f:- 3050:/ 3051:- 3052:/ 3053:- 3054:/ 3055:- 3056:/
3057:- 3058:/ 3059:- 305a:/ 305b:- 305c:/ 305d:- 305e:/ 305f:- 3060:/ 3061:- 3062:/ 3063:- 3065:/ 3066:- 3067:/ 3068:-
3069:/ 306a:- 3070:/ 3072:- 3073:/ 3075:- 3076:/ 3078:- 3079:/ 307b:- 307c:/ 307e:- 3094:/ 3095:- 309b:compat/ 309d:-
309e:/ 309f:vertical/ 30a0:- 30ac:/ 30ad:- 30ae:/ 30af:- 30b0:/ 30b1:- 30b2:/ 30b3:- 30b4:/ 30b5:- 30b6:/ 30b7:- 30b8:/
30b9:- 30ba:/ 30bb:- 30bc:/ 30bd:- 30be:/ 30bf:- 30c0:/ 30c1:- 30c2:/ 30c3:- 30c5:/ 30c6:- 30c7:/ 30c8:- 30c9:/ 30ca:-
30d0:/ 30d2:- 30d3:/ 30d5:- 30d6:/ 30d8:- 30d9:/ 30db:- 30dc:/ 30de:- 30f4:/ 30f5:- 30f7:/ 30fb:- 30fe:/ 30ff:vertical/
3100:- 3131:compat/ 318f:- 3192:super/ 31a0:- 3200:compat/ 321f:- 3220:compat/ 3244:circle/ 3248:- 3250:square/
3251:circle/ 327f:- 3280:circle/ 32c0:compat/ 32cc:square/ 32d0:circle/ 32ff:square/ 3300:square/30A2,30D1,30FC,30C8
3301:square/ 3302:square/30A2,30F3,30DA,30A2 3303:square/ 3304:square/30A4,30CB,30F3,30B0 3305:square/
3307:square/30A8,30B9,30AF,30FC,30C9 3308:square/ 330e:square/30AC,30ED,30F3 330f:square/30AC,30F3,30DE
3310:square/30AE,30AC 3311:square/30AE,30CB,30FC 3312:square/ 3313:square/30AE,30EB,30C0,30FC 3314:square/
3315:square/30AD,30ED,30B0,30E9,30E0 3316:square/ 3318:square/30B0,30E9,30E0 3319:square/30B0,30E9,30E0,30C8,30F3
331a:square/30AF,30EB,30BC,30A4,30ED 331b:square/ 331e:square/30B3,30FC,30DD 331f:square/
3321:square/30B7,30EA,30F3,30B0 3322:square/ 3324:square/30C0,30FC,30B9 3325:square/30C7,30B7 3326:square/30C9,30EB
3327:square/ 332b:square/30D1,30FC,30BB,30F3,30C8 332c:square/30D1,30FC,30C4 332d:square/30D0,30FC,30EC,30EB
332e:square/30D4,30A2,30B9,30C8,30EB 332f:square/30D4,30AF,30EB 3330:square/30D4,30B3 3331:square/30D3,30EB
3332:square/30D5,30A1,30E9,30C3,30C9 3333:square/ 3334:square/30D6,30C3,30B7,30A7,30EB 3335:square/
3337:square/30DA,30BD 3338:square/30DA,30CB,30D2 3339:square/ 333a:square/30DA,30F3,30B9 333b:square/30DA,30FC,30B8
333c:square/30D9,30FC,30BF 333d:square/30DD,30A4,30F3,30C8 333e:square/30DC,30EB,30C8 333f:square/
3340:square/30DD,30F3,30C9 3341:square/ 334a:square/30DF,30EA,30D0,30FC,30EB 334b:square/30E1,30AC
334c:square/30E1,30AC,30C8,30F3 334d:square/ 334e:square/30E4,30FC,30C9 334f:square/ 3353:square/30EB,30D4,30FC
3354:square/30EB,30FC,30D6,30EB 3355:square/ 3356:square/30EC,30F3,30C8,30B2,30F3 3357:square/ 3358:compat/ 3371:square/
3378:square/0064,006D,00B2 3379:square/0064,006D,00B3 337a:square/ 3395:square/03BC,2113 3396:square/006D,2113
3397:square/0064,2113 3398:square/006B,2113 3399:square/ 339f:square/006D,006D,00B2 33a0:square/0063,006D,00B2
33a1:square/006D,00B2 33a2:square/006B,006D,00B2 33a3:square/006D,006D,00B3 33a4:square/0063,006D,00B3
33a5:square/006D,00B3 33a6:square/006B,006D,00B3 33a7:square/ 33a8:square/006D,2215,0073,00B2 33a9:square/
33af:square/0072,0061,0064,2215,0073,00B2 33b0:square/ 33e0:compat/ 33ff:square/ 3400:- a69c:super/ a69e:- a770:super/
a771:- a7f2:super/ a7f5:- a7f8:super/ a7fa:- ab5c:super/ ab60:- ab69:super/ ab6a:- ac00:/ d7a4:- f900:/ fa0e:- fa10:/
fa11:- fa12:/ fa13:- fa15:/ fa1f:- fa20:/ fa21:- fa22:/ fa23:- fa25:/ fa27:- fa2a:/ fa6e:- fa70:/ fada:- fb00:compat/
fb05:compat/017F,0074 fb06:compat/ fb07:- fb13:compat/ fb18:- fb1d:/ fb1e:- fb1f:/ fb20:font/ fb2a:/ fb2c:/FB49,05C1
fb2d:/FB49,05C2 fb2e:/ fb37:- fb38:/ fb3d:- fb3e:/ fb3f:- fb40:/ fb42:- fb43:/ fb45:- fb46:/ fb4f:compat/ fb50:isolated/
fb51:final/ fb52:isolated/ fb53:final/ fb54:initial/ fb55:medial/ fb56:isolated/ fb57:final/ fb58:initial/ fb59:medial/
fb5a:isolated/ fb5b:final/ fb5c:initial/ fb5d:medial/ fb5e:isolated/ fb5f:final/ fb60:initial/ fb61:medial/
fb62:isolated/ fb63:final/ fb64:initial/ fb65:medial/ fb66:isolated/ fb67:final/ fb68:initial/ fb69:medial/
fb6a:isolated/ fb6b:final/ fb6c:initial/ fb6d:medial/ fb6e:isolated/ fb6f:final/ fb70:initial/ fb71:medial/
fb72:isolated/ fb73:final/ fb74:initial/ fb75:medial/ fb76:isolated/ fb77:final/ fb78:initial/ fb79:medial/
fb7a:isolated/ fb7b:final/ fb7c:initial/ fb7d:medial/ fb7e:isolated/ fb7f:final/ fb80:initial/ fb81:medial/
fb82:isolated/ fb83:final/ fb84:isolated/ fb85:final/ fb86:isolated/ fb87:final/ fb88:isolated/ fb89:final/
fb8a:isolated/ fb8b:final/ fb8c:isolated/ fb8d:final/ fb8e:isolated/ fb8f:final/ fb90:initial/ fb91:medial/
fb92:isolated/ fb93:final/ fb94:initial/ fb95:medial/ fb96:isolated/ fb97:final/ fb98:initial/ fb99:medial/
fb9a:isolated/ fb9b:final/ fb9c:initial/ fb9d:medial/ fb9e:isolated/ fb9f:final/ fba0:isolated/ fba1:final/
fba2:initial/ fba3:medial/ fba4:isolated/06C0 fba5:final/06C0 fba6:isolated/ fba7:final/ fba8:initial/ fba9:medial/
fbaa:isolated/ fbab:final/ fbac:initial/ fbad:medial/ fbae:isolated/ fbaf:final/ fbb0:isolated/06D3 fbb1:final/06D3
fbb2:- fbd3:isolated/ fbd4:final/ fbd5:initial/ fbd6:medial/ fbd7:isolated/ fbd8:final/ fbd9:isolated/ fbda:final/
fbdb:isolated/ fbdc:final/ fbdd:isolated/0677 fbde:isolated/ fbdf:final/ fbe0:isolated/ fbe1:final/ fbe2:isolated/
fbe3:final/ fbe4:isolated/ fbe5:final/ fbe6:initial/ fbe7:medial/ fbe8:initial/ fbe9:medial/ fbea:isolated/0626,0627
fbeb:final/0626,0627 fbec:isolated/0626,06D5 fbed:final/0626,06D5 fbee:isolated/0626,0648 fbef:final/0626,0648
fbf0:isolated/0626,06C7 fbf1:final/0626,06C7 fbf2:isolated/0626,06C6 fbf3:final/0626,06C6 fbf4:isolated/0626,06C8
fbf5:final/0626,06C8 fbf6:isolated/0626,06D0 fbf7:final/0626,06D0 fbf8:initial/0626,06D0 fbf9:isolated/0626,0649
fbfa:final/0626,0649 fbfb:initial/0626,0649 fbfc:isolated/ fbfd:final/ fbfe:initial/ fbff:medial/
fc00:isolated/0626,062C fc01:isolated/0626,062D fc02:isolated/0626,0645 fc03:isolated/0626,0649 fc04:isolated/0626,064A
fc05:isolated/ fc64:final/0626,0631 fc65:final/0626,0632 fc66:final/0626,0645 fc67:final/0626,0646 fc68:final/0626,0649
fc69:final/0626,064A fc6a:final/ fc97:initial/0626,062C fc98:initial/0626,062D fc99:initial/0626,062E
fc9a:initial/0626,0645 fc9b:initial/0626,0647 fc9c:initial/ fcdf:medial/0626,0645 fce0:medial/0626,0647 fce1:medial/
fcf5:isolated/ fd11:final/ fd2d:initial/ fd34:medial/ fd3c:final/ fd3d:isolated/ fd3e:- fd50:initial/ fd51:final/
fd52:initial/ fd58:final/ fd59:initial/ fd5a:final/ fd5c:initial/ fd5e:final/ fd60:initial/ fd62:final/ fd63:initial/
fd64:final/ fd65:initial/ fd66:final/ fd68:initial/ fd69:final/ fd6b:initial/ fd6c:final/ fd6d:initial/ fd6e:final/
fd70:initial/ fd71:final/ fd72:initial/ fd74:final/ fd77:initial/ fd78:final/ fd7d:initial/ fd7e:final/ fd83:initial/
fd84:final/ fd86:initial/ fd87:final/ fd88:initial/ fd8b:final/ fd8c:initial/ fd90:- fd92:initial/ fd96:final/
fd98:initial/ fd99:final/ fd9d:initial/ fd9e:final/ fdb4:initial/ fdb6:final/ fdb8:initial/ fdb9:final/ fdba:initial/
fdbb:final/ fdc3:initial/ fdc6:final/ fdc8:- fdf0:isolated/ fdfd:- fe10:vertical/ fe19:vertical/2026 fe1a:-
fe30:vertical/2025 fe31:vertical/ fe45:- fe47:vertical/ fe49:compat/203E fe4d:compat/ fe50:small/ fe53:- fe54:small/
fe67:- fe68:small/ fe6c:- fe70:isolated/ fe71:medial/ fe72:isolated/ fe73:- fe74:isolated/ fe75:- fe76:isolated/
fe77:medial/ fe78:isolated/ fe79:medial/ fe7a:isolated/ fe7b:medial/ fe7c:isolated/ fe7d:medial/ fe7e:isolated/
fe7f:medial/ fe80:isolated/ fe81:isolated/0622 fe82:final/0622 fe83:isolated/0623 fe84:final/0623 fe85:isolated/0624
fe86:final/0624 fe87:isolated/0625 fe88:final/0625 fe89:isolated/0626 fe8a:final/0626 fe8b:initial/0626 fe8c:medial/0626
fe8d:isolated/ fe8e:final/ fe8f:isolated/ fe90:final/ fe91:initial/ fe92:medial/ fe93:isolated/ fe94:final/
fe95:isolated/ fe96:final/ fe97:initial/ fe98:medial/ fe99:isolated/ fe9a:final/ fe9b:initial/ fe9c:medial/
fe9d:isolated/ fe9e:final/ fe9f:initial/ fea0:medial/ fea1:isolated/ fea2:final/ fea3:initial/ fea4:medial/
fea5:isolated/ fea6:final/ fea7:initial/ fea8:medial/ fea9:isolated/ feaa:final/ feab:isolated/ feac:final/
fead:isolated/ feae:final/ feaf:isolated/ feb0:final/ feb1:isolated/ feb2:final/ feb3:initial/ feb4:medial/
feb5:isolated/ feb6:final/ feb7:initial/ feb8:medial/ feb9:isolated/ feba:final/ febb:initial/ febc:medial/
febd:isolated/ febe:final/ febf:initial/ fec0:medial/ fec1:isolated/ fec2:final/ fec3:initial/ fec4:medial/
fec5:isolated/ fec6:final/ fec7:initial/ fec8:medial/ fec9:isolated/ feca:final/ fecb:initial/ fecc:medial/
fecd:isolated/ fece:final/ fecf:initial/ fed0:medial/ fed1:isolated/ fed2:final/ fed3:initial/ fed4:medial/
fed5:isolated/ fed6:final/ fed7:initial/ fed8:medial/ fed9:isolated/ feda:final/ fedb:initial/ fedc:medial/
fedd:isolated/ fede:final/ fedf:initial/ fee0:medial/ fee1:isolated/ fee2:final/ fee3:initial/ fee4:medial/
fee5:isolated/ fee6:final/ fee7:initial/ fee8:medial/ fee9:isolated/ feea:final/ feeb:initial/ feec:medial/
feed:isolated/ feee:final/ feef:isolated/ fef0:final/ fef1:isolated/ fef2:final/ fef3:initial/ fef4:medial/
fef5:isolated/0644,0622 fef6:final/0644,0622 fef7:isolated/0644,0623 fef8:final/0644,0623 fef9:isolated/0644,0625
fefa:final/0644,0625 fefb:isolated/ fefc:final/ fefd:- ff01:wide/ ff61:narrow/ ffa0:narrow/3164 ffa1:narrow/3131
ffa2:narrow/3132 ffa3:narrow/3133 ffa4:narrow/3134 ffa5:narrow/3135 ffa6:narrow/3136 ffa7:narrow/3137 ffa8:narrow/3138
ffa9:narrow/3139 ffaa:narrow/313A ffab:narrow/313B ffac:narrow/313C ffad:narrow/313D ffae:narrow/313E ffaf:narrow/313F
ffb0:narrow/3140 ffb1:narrow/3141 ffb2:narrow/3142 ffb3:narrow/3143 ffb4:narrow/3144 ffb5:narrow/3145 ffb6:narrow/3146
ffb7:narrow/3147 ffb8:narrow/3148 ffb9:narrow/3149 ffba:narrow/314A ffbb:narrow/314B ffbc:narrow/314C ffbd:narrow/314D
ffbe:narrow/314E ffbf:- ffc2:narrow/314F ffc3:narrow/3150 ffc4:narrow/3151 ffc5:narrow/3152 ffc6:narrow/3153
ffc7:narrow/3154 ffc8:- ffca:narrow/3155 ffcb:narrow/3156 ffcc:narrow/3157 ffcd:narrow/3158 ffce:narrow/3159
ffcf:narrow/315A ffd0:- ffd2:narrow/315B ffd3:narrow/315C ffd4:narrow/315D ffd5:narrow/315E ffd6:narrow/315F
ffd7:narrow/3160 ffd8:- ffda:narrow/3161 ffdb:narrow/3162 ffdc:narrow/3163 ffdd:- ffe0:wide/ ffe3:wide/00AF ffe4:wide/
ffe7:- ffe8:narrow/ ffef:- 105c9:/ 105ca:- 105e4:/ 105e5:- 10781:super/ 10786:- 10787:super/ 107b1:- 107b2:super/
107bb:- 1109a:/ 1109b:- 1109c:/ 1109d:- 110ab:/ 110ac:- 1112e:/ 11130:- 1134b:/ 1134d:- 11383:/ 11384:- 11385:/ 11386:-
1138e:/ 1138f:- 11391:/ 11392:- 113c5:/ 113c6:- 113c7:/ 113c9:- 114bb:/ 114bd:- 114be:/ 114bf:- 115ba:/ 115bc:- 11938:/
11939:- 16121:/ 16126:/16121,1611F 16127:/16122,1611F 16128:/16121,16120 16129:- 16d68:/ 16d6a:/16D69,16D67 16d6b:-
1ccd6:font/ 1ccfa:- 1d15e:/ 1d160:/1D15F,1D16E 1d161:/1D15F,1D16F 1d162:/1D15F,1D170 1d163:/1D15F,1D171
1d164:/1D15F,1D172 1d165:- 1d1bb:/ 1d1bd:/1D1BB,1D16E 1d1be:/1D1BC,1D16E 1d1bf:/1D1BB,1D16F 1d1c0:/1D1BC,1D16F 1d1c1:-
1d400:font/ 1d455:- 1d456:font/ 1d49d:- 1d49e:font/ 1d4a0:- 1d4a2:font/ 1d4a3:- 1d4a5:font/ 1d4a7:- 1d4a9:font/ 1d4ad:-
1d4ae:font/ 1d4ba:- 1d4bb:font/ 1d4bc:- 1d4bd:font/ 1d4c4:- 1d4c5:font/ 1d506:- 1d507:font/ 1d50b:- 1d50d:font/ 1d515:-
1d516:font/ 1d51d:- 1d51e:font/ 1d53a:- 1d53b:font/ 1d53f:- 1d540:font/ 1d545:- 1d546:font/ 1d547:- 1d54a:font/ 1d551:-
1d552:font/ 1d6a6:- 1d6a8:font/ 1d6b9:font/03F4 1d6ba:font/ 1d6dc:font/03F5 1d6dd:font/03D1 1d6de:font/03F0
1d6df:font/03D5 1d6e0:font/03F1 1d6e1:font/03D6 1d6e2:font/ 1d6f3:font/03F4 1d6f4:font/ 1d716:font/03F5 1d717:font/03D1
1d718:font/03F0 1d719:font/03D5 1d71a:font/03F1 1d71b:font/03D6 1d71c:font/ 1d72d:font/03F4 1d72e:font/ 1d750:font/03F5
1d751:font/03D1 1d752:font/03F0 1d753:font/03D5 1d754:font/03F1 1d755:font/03D6 1d756:font/ 1d767:font/03F4 1d768:font/
1d78a:font/03F5 1d78b:font/03D1 1d78c:font/03F0 1d78d:font/03D5 1d78e:font/03F1 1d78f:font/03D6 1d790:font/
1d7a1:font/03F4 1d7a2:font/ 1d7c4:font/03F5 1d7c5:font/03D1 1d7c6:font/03F0 1d7c7:font/03D5 1d7c8:font/03F1
1d7c9:font/03D6 1d7ca:font/ 1d7cc:- 1d7ce:font/ 1d800:- 1e030:super/ 1e051:sub/ 1e06b:super/ 1e06e:- 1ee00:font/ 1ee04:-
1ee05:font/ 1ee20:- 1ee21:font/ 1ee23:- 1ee24:font/ 1ee25:- 1ee27:font/ 1ee28:- 1ee29:font/ 1ee33:- 1ee34:font/ 1ee38:-
1ee39:font/ 1ee3a:- 1ee3b:font/ 1ee3c:- 1ee42:font/ 1ee43:- 1ee47:font/ 1ee48:- 1ee49:font/ 1ee4a:- 1ee4b:font/ 1ee4c:-
1ee4d:font/ 1ee50:- 1ee51:font/ 1ee53:- 1ee54:font/ 1ee55:- 1ee57:font/ 1ee58:- 1ee59:font/ 1ee5a:- 1ee5b:font/ 1ee5c:-
1ee5d:font/ 1ee5e:- 1ee5f:font/ 1ee60:- 1ee61:font/ 1ee63:- 1ee64:font/ 1ee65:- 1ee67:font/ 1ee6b:- 1ee6c:font/ 1ee73:-
1ee74:font/ 1ee78:- 1ee79:font/ 1ee7d:- 1ee7e:font/ 1ee7f:- 1ee80:font/ 1ee8a:- 1ee8b:font/ 1ee9c:- 1eea1:font/ 1eea4:-
1eea5:font/ 1eeaa:- 1eeab:font/ 1eebc:- 1f100:compat/ 1f10b:- 1f110:compat/ 1f12b:circle/ 1f12f:- 1f130:square/ 1f150:-
1f16a:super/ 1f16d:- 1f190:square/ 1f191:- 1f200:square/ 1f203:- 1f210:square/ 1f213:square/30C7 1f214:square/ 1f23c:-
1f240:compat/ 1f249:- 1f250:circle/ 1f252:- 1fbf0:font/ 1fbfa:- 2f800:/ 2fa1e:-
"""
