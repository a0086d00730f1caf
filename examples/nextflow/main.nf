// nextflow run examples/nextflow --input 'assemblies/*.gtf' --genome genome.fa --reference reference.gtf
include { LNCSIFT_PREDICT } from './modules/lncsift'
include { LNCSIFT_CATALOGUE } from './modules/lncsift/catalogue'

workflow {
    genome = params.genome ? file(params.genome, checkIfExists: true) : []
    samples = channel
        .fromPath(params.input, checkIfExists: true)
        .toList()
        .flatMap { paths ->
            // Assemblers often give every sample's file the same name, in a folder of its own.
            def alike = paths.collect { path -> path.name }.toSet().size() < paths.size()
            paths.collect { path -> [alike ? path.parent.name + '_' + path.name : path.name, path] }
        }
        .map { name, path -> [name.replaceAll(/[^\w.-]/, '_'), path] }
    if (params.reference) {
        if (!params.genome) {
            error('--reference needs --genome')
        }
        study = samples
            .map { name, path -> [name.replaceAll(/\.(gtf|gff3?|bed)(\.gz)?$/, ''), path] }
            .toSortedList { one, other -> one[0] <=> other[0] }
            .map { pairs -> [[id: 'catalogue']] + pairs.transpose() }
        design = params.design ? file(params.design, checkIfExists: true) : []
        LNCSIFT_CATALOGUE(study, genome, file(params.reference, checkIfExists: true), design)
    }
    else {
        LNCSIFT_PREDICT(samples.map { name, path -> [[id: name + '.lncsift'], path] }, genome)
    }
}
