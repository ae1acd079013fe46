#!/usr/bin/perl
# Multiplies numbers by the first.     xpu with ./scale.pl 2.5 1 2 3 4
use v5.36;

my $source = 'kernel void scale(float a, global float *x) { x[get_global_id(0)] *= a; }';

sub get ($path) {
    open my $file, '<:raw', $path or die "$path: $!\n";
    return do { local $/; <$file> };
}

# Perl buffers what is printed, so a failure shows in close.
sub put ($path, $bytes) {
    my $file;
    open $file, '>:raw', $path and print {$file} $bytes and close $file
        or die "$path: $!: ", get('error');
}

my ($factor, @numbers) = @ARGV;
chdir $ENV{XPU_CONTEXT} or die "XPU_CONTEXT: $!\n";
mkdir 'programs/scale';
put 'programs/scale/image', $source;
put 'buffers/x', pack 'f*', @numbers;
put 'programs/scale/kernels/scale', 'global=' . @numbers . " $factor x\n";
say for unpack 'f*', get 'buffers/x';
