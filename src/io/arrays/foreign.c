#include "io/arrays/foreign.h"
#include <string.h>

#define MARK(text) .mark = (text), .length = sizeof(text) - 1
#define PYTHON(modules, code) "python3 -c \"import sys, " modules "; f = sys.argv[1]; " code "\" FILE"
#define SHEET \
    PYTHON("pandas", "pandas.read_excel(f, header=None).to_csv(f + '.csv', header=False, index=False)")
#define UNZIP "python3 -m zipfile -e FILE FILE.unpacked"
#define MESH PYTHON("numpy, meshio", "numpy.save(f + '.npy', meshio.read(f).points)")

/* The first that fits is taken. A command names its output after the file, so that it replaces no other. */
static const struct {
    const char *name, *command, *mark;
    size_t length, offset;
    const char *ending;
} formats[] = {
    {.name = "compressed with gzip", .command = "gzip -dc FILE > FILE.unpacked", MARK("\x1f\x8b")},
    {.name = "compressed with bzip2", .command = "bzip2 -dc FILE > FILE.unpacked", MARK("1AY&SY"), 4},
    {.name = "compressed with xz", .command = "xz -dc FILE > FILE.unpacked", MARK("\3757zXZ")},
    {.name = "compressed with zstd", .command = "zstd -dc FILE > FILE.unpacked", MARK("\x28\xb5\x2f\xfd")},
    {.name = "a NumPy .npz archive, of .npy files", .command = UNZIP, MARK("PK\3\4"), .ending = ".npz"},
    {.name = "an xlsx spreadsheet", .command = SHEET, MARK("PK\3\4"), .ending = ".xlsx"},
    {.name = "an ods spreadsheet", .command = SHEET, MARK("PK\3\4"), .ending = ".ods"},
    {.name = "a zip archive", .command = UNZIP, MARK("PK\3\4")},
    {.name = "a tar archive", .command = "tar -xf FILE --one-top-level=FILE.unpacked", MARK("ustar"), 257},
    {.name = "an xls spreadsheet", .command = SHEET, MARK("\xd0\xcf\x11\xe0")},
    {.name = "netCDF-3", .command = "nccopy -k nc4 FILE FILE.nc", MARK("CDF\1")},
    {.name = "netCDF-3", .command = "nccopy -k nc4 FILE FILE.nc", MARK("CDF\2")},
    {.name = "netCDF-3", .command = "nccopy -k nc4 FILE FILE.nc", MARK("CDF\5")},
    {.name = "HDF4", .command = "h4toh5 FILE FILE.h5", MARK("\x0e\3\x13\1")},
    {.name = "UTF-32 text", .command = "iconv -f UTF-32 -t UTF-8 FILE > FILE.txt", MARK("\xff\xfe\0\0")},
    {.name = "UTF-16 text", .command = "iconv -f UTF-16 -t UTF-8 FILE > FILE.txt", MARK("\xff\xfe")},
    {.name = "UTF-16 text", .command = "iconv -f UTF-16 -t UTF-8 FILE > FILE.txt", MARK("\xfe\xff")},
    {.name = "FITS",
     PYTHON("numpy, astropy.io.fits as fits, astropy.table as table",
            "d = fits.getdata(f); numpy.save(f + '.npy', table.Table(d).as_array() if d.dtype.names else d)"),
     MARK("SIMPLE  =")},
    {.name = "a LAS or LAZ point cloud",
     PYTHON("numpy, laspy", "numpy.save(f + '.npy', laspy.read(f).xyz)"),
     MARK("LASF")},
    {.name = "Parquet",
     PYTHON("pandas", "pandas.read_parquet(f).to_csv(f + '.csv', index=False)"),
     MARK("PAR1\x15")},
    {.name = "TIFF", .command = "gdal_translate -of netCDF -co FORMAT=NC4 FILE FILE.nc", MARK("II*\0")},
    {.name = "TIFF", .command = "gdal_translate -of netCDF -co FORMAT=NC4 FILE FILE.nc", MARK("MM\0*")},
    {.name = "a MATLAB file from before -v7.3",
     PYTHON("numpy, scipy.io",
            "[numpy.save(f + '.' + k + '.npy', v) for k, v in scipy.io.loadmat(f).items() if k[0] != '_']"),
     MARK("MATLAB 5.0 MAT")},
    {.name = "a legacy VTK file", .command = MESH, MARK("# vtk DataFile")},
    {.name = "an STL mesh", .command = MESH, MARK(""), .ending = ".stl"},
};

Status foreign_refuse(const Source *source) {
    for (size_t k = 0; k < sizeof formats / sizeof *formats; ++k)
        if (memcmp(source->head + formats[k].offset, formats[k].mark, formats[k].length) == 0 &&
            (!formats[k].ending || ends_with(source->path, formats[k].ending)))
            return FAIL(BAD_INPUT, "%s is %s, which is not read; convert it with: %s", source->path,
                        formats[k].name, command_for(formats[k].command, source->path).text);
    return OK;
}
