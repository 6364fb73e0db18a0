# Pearl's firing squad (Causality, section 7.1). The probabilities are illustrative.
# Would the prisoner have lived if rifleman A had held fire?
#     death given death had not a-shoots
signal   <-> court-order
a-shoots <-> signal or a-nervous
b-shoots <-> signal
death    <-> a-shoots or b-shoots

0.6: court-order
0.1: a-nervous
assume court-order, not court-order, not a-nervous
