# Why did the surfer drown? Examples 2, 3 and 5 of Bengel, Blümel, Rienstra and Thimm (2024).
drowning     <-> cramp or submersion
cramp        <-> strong-current or jellyfish
submersion   <-> giant-wave and strong-current
broken-board <-> giant-wave

0.8: giant-wave
0.5: strong-current
0.2: jellyfish
assume jellyfish, giant-wave, strong-current, not strong-current
