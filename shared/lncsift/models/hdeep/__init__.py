"""PlncRNA-HDeep: an LSTM over words and a CNN over bases, of which the more trusted one decides."""
