# @package _global_
# The baselines that Attn-HybridNet takes from Chan et al.
table:
  rows:
    randnet: {label: RandNet, network: {name: randnet}}
    ldanet: {label: LDANet, network: {name: ldanet}}
    scatnet-2: {label: ScatNet-2, views: {name: scattering}, transformer: {name: standardised}}
