"""lncRNA_Mdeep: ORF scores, k-mers and a wide convolution, each pre-trained and then fused."""
