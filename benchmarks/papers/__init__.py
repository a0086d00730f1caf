"""Repeat the experiments of the lncRNA_Mdeep and PlncRNA-HDeep papers on the corpus."""
