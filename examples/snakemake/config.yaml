# forward for stranded libraries, both for unstranded ones.
strand: unknown

samples:
  example:
    transcripts: ../transcripts.fa
  # liver:
  #   transcripts: stringtie/liver.gtf
  #   genome: reference/genome.fa.gz
