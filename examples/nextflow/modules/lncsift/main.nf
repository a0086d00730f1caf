// Follows nf-core's conventions: a meta map, `[]` for no genome, and further options in `ext.args`.
process LNCSIFT_PREDICT {
    tag "${meta.id}"
    cpus 2
    memory '1 GB'

    input:
    tuple val(meta), path(transcripts)
    path genome

    output:
    tuple val(meta), path("${meta.id}/predictions.tsv"), emit: table
    tuple val(meta), path("${meta.id}/lncrna.fa"), emit: lncrna
    tuple val(meta), path("${meta.id}/peptides.faa"), emit: peptides
    tuple val(meta), path("${meta.id}/*.gtf"), emit: gtf, optional: true
    tuple val(meta), path("${meta.id}/genes.tsv"), emit: genes, optional: true
    tuple val(meta), path("${meta.id}/report.html"), emit: report
    tuple val(meta), path("${meta.id}/provenance.json"), emit: provenance
    path "${meta.id}/lncsift_mqc.json", emit: multiqc

    script:
    def args = task.ext.args ?: ''
    def source = genome ? "--genome ${genome} --write fasta,peptides,annotation" : '--write fasta,peptides'
    """
    lncsift predict ${transcripts} ${source} --outdir '${meta.id}' --name '${meta.id}' --threads ${task.cpus} ${args}
    """
}
