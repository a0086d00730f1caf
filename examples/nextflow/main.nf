// nextflow run examples/nextflow --input 'assemblies/*.gtf' --genome genome.fa
include { LNCSIFT_PREDICT } from './modules/lncsift'

workflow {
    samples = channel
        .fromPath(params.input, checkIfExists: true)
        .map { path -> [[id: path.name.replaceAll(/[^\w.-]/, '_') + '.lncsift'], path] }
    LNCSIFT_PREDICT(samples, params.genome ? file(params.genome, checkIfExists: true) : [])
}
